import pytest
import torch
from torch import nn
from torch.func import functional_call

from minitx import causal_mask, padding_mask, split_heads
from minitx import scaled_dot_product_attention as attention
from minitx.nn import MultiHeadAttention, merge_heads
from tests.nn.twins import assert_same_values_and_gradients, attention_weights, jitter


def level(mask, queries=3, dtype=torch.float32):
    """Three keys with equal scores, and the values 1, 2 and 3."""
    zeros, values = torch.zeros(1, 1, 3, 4, dtype=dtype), torch.tensor([[1.0], [2.0], [3.0]])
    return attention(zeros[:, :, :queries], zeros, values.to(dtype), mask)[0].flatten().tolist()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_causal_mask_averages_the_past(dtype):
    assert level(causal_mask(3), dtype=dtype) == pytest.approx([1, 1.5, 2], abs=1e-2)


def test_padding_is_hidden_along_the_keys():
    assert level(padding_mask(torch.tensor([[5, 6, 0]]))) == [1.5, 1.5, 1.5]
    assert padding_mask(torch.tensor([[0, 9]]), pad_id=9).tolist() == [[[[True, False]]]]


def test_one_query_after_cached_keys_sees_them_all():
    assert level(causal_mask(1, 3), queries=1) == pytest.approx([2])


@pytest.mark.parametrize("dtype", [torch.float32, torch.long])
def test_a_mask_of_numbers_is_refused(dtype):
    with pytest.raises(TypeError, match="boolean"):
        level(causal_mask(3).to(dtype))


@pytest.mark.parametrize("shape", [(1, 3, 1, 3, 3), (3, 3, 3), (3, 4)])
def test_a_mask_that_would_broadcast_wrongly_is_refused(shape):
    x = torch.randn(1, 3, 3, 4)  # as many heads as tokens, which is what hides the mistake
    with pytest.raises(ValueError, match="does not fit"):
        attention(x, x, x, torch.ones(shape, dtype=torch.bool))


def test_a_query_with_no_key_gets_zeros_and_finite_gradients():
    x = torch.randn(3, 4, requires_grad=True)
    output, weights = attention(x, x, x, torch.tensor([[False] * 3, [True] * 3, [True] * 3]))
    output.sum().backward()
    assert not output[0].any()
    assert not weights[0].any()
    assert x.grad.isfinite().all()


def test_scores_are_scaled_by_the_width_of_one_head():
    key = torch.tensor([[1.0] * 4, [0.0] * 4]).expand(1, 2, 2, 4)
    _, weights = attention(torch.ones(1, 2, 1, 4), key, key)
    assert weights[0, :, 0, 0].tolist() == pytest.approx([0.8808] * 2, abs=1e-4)


def test_attention_equals_torchs():
    inputs = [torch.randn(2, 3, n, d, requires_grad=True) for n, d in [(4, 6), (5, 6), (5, 7)]]
    theirs = nn.functional.scaled_dot_product_attention(*inputs, causal_mask(4, 5))
    assert_same_values_and_gradients(attention(*inputs, causal_mask(4, 5))[0], theirs, inputs)


def test_a_head_takes_its_columns_from_every_token():
    x = torch.arange(12).view(1, 3, 4)
    assert split_heads(x, 2)[0, 0].tolist() == [[0, 1], [4, 5], [8, 9]]
    assert torch.equal(merge_heads(split_heads(x, 2)), x)


def test_a_width_that_cannot_be_split_names_two_that_can():
    with pytest.raises(ValueError, match="such as 96 or 104"):
        split_heads(torch.zeros(1, 2, 100), 8)


def test_many_heads_equal_torchs():
    ours = jitter(MultiHeadAttention(12, 3))
    x, memory = torch.randn(2, 5, 12, requires_grad=True), torch.randn(2, 7, 12, requires_grad=True)
    ids = torch.tensor([[4] * 7, [4] * 5 + [0] * 2])
    theirs, _ = functional_call(
        nn.MultiheadAttention(12, 3, batch_first=True),
        attention_weights(ours),
        (x, memory, memory, ids == 0),
        strict=True,
    )
    inputs = [x, memory, *ours.parameters()]
    assert_same_values_and_gradients(ours(x, memory, padding_mask(ids)), theirs, inputs)
