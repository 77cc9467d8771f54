import pytest
import torch

from minitx import layer_norm
from tests.nn.twins import assert_same_values_and_gradients


@pytest.mark.parametrize(("size", "dtype"), [(4, torch.float32), (4000, torch.float16)])
def test_the_variance_divides_by_n_and_does_not_overflow(size, dtype):
    x, one = torch.tensor([0, 0, 0, size], dtype=dtype), torch.ones(4, dtype=dtype)
    assert layer_norm(x, one, 0 * one)[-1].item() == pytest.approx(1.732, abs=1e-3)


def test_layer_norm_equals_torchs():
    x, weight, bias = (torch.randn(s, requires_grad=True) for s in [(2, 3, 5), (5,), (5,)])
    theirs = torch.nn.functional.layer_norm(x, (5,), weight, bias, eps=0.3)
    assert_same_values_and_gradients(layer_norm(x, weight, bias, 0.3), theirs, [x, weight, bias])
