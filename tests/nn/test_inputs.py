import math

import pytest
import torch

from minitx import sinusoidal_positions
from minitx.nn import LearnedPositions, SinusoidalPositions, TokenEmbedding


@pytest.mark.parametrize(
    "row", [[0.8415, 0.5403, 0.0100, 0.99995], [0.84147, 0.54030, 0.02512, 0.99968, 0.00063]]
)
def test_position_one_at_an_even_and_an_odd_width(row):
    assert sinusoidal_positions(2, len(row))[1].tolist() == pytest.approx(row, abs=5e-5)


@pytest.mark.parametrize("positions", [SinusoidalPositions(), LearnedPositions(9, 4)])
def test_positions_run_along_the_sentence_and_from_the_start_given(positions):
    added = positions(torch.zeros(2, 5, 4))
    assert torch.equal(added[0], added[1])
    assert not torch.equal(added[0, 0], added[0, 1])
    torch.testing.assert_close(positions(torch.zeros(2, 2, 4), start=3), added[:, 3:])


def test_waves_have_no_longest_sentence_and_a_learned_table_names_its_own():
    x = torch.zeros(1, 6001, 2)
    assert SinusoidalPositions()(x)[0, -1, 0].item() == pytest.approx(math.sin(6000), abs=1e-3)
    with pytest.raises(ValueError, match="max_length=9"):
        LearnedPositions(9, 2)(x)


def test_embeddings_come_out_with_unit_variance():
    embedded = TokenEmbedding(500, 64)(torch.arange(500)[None])
    assert embedded.std().item() == pytest.approx(1, abs=0.02)


def test_an_id_beyond_the_table_names_both():
    with pytest.raises(ValueError, match="id 12 .* 8 rows"):
        TokenEmbedding(8, 4)(torch.tensor([[3, 12, 9]]))
