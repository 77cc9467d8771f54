"""What lets a short run of `minitx train` start faster."""

import random

import pytest
import torch

import minitx
from minitx.fast import initialisation

WORDS, VOCAB_SIZE = 20, 300


@pytest.fixture
def examples():
    """Source token 100 + n means target token 10 + n, in any order."""
    rng = random.Random(0)
    rows = [rng.sample(range(WORDS), rng.randint(2, 6)) for _ in range(600)]
    return [([100 + n for n in row], [10 + n for n in sorted(row)]) for row in rows]


@pytest.fixture
def model():
    torch.manual_seed(0)
    return minitx.Transformer(minitx.Config(VOCAB_SIZE, 64, 4, 1, 2, 24, 0.0))


def test_each_source_token_starts_nearest_to_its_translation(model, examples):
    initialisation.initialise_from_corpus(model, examples)
    rows = model.embedding.weight
    nearest = (rows[100 : 100 + WORDS] @ rows[10 : 10 + WORDS].T).argmax(dim=1)
    assert nearest.tolist() == list(range(WORDS))
    torch.testing.assert_close(rows.norm(dim=1), torch.ones(VOCAB_SIZE))


def test_a_corpus_of_one_pair_repeated_gives_finite_weights(model):
    initialisation.initialise_from_corpus(model, [([5], [6])] * 50)
    assert all(weight.isfinite().all() for weight in model.parameters())


def test_the_conjugate_gradients_reach_ridge_regression(monkeypatch):
    monkeypatch.setattr(initialisation, "_ROUNDS", 40)
    torch.manual_seed(0)
    rows = [[4, 5, 5], [5, 6], [7], [4, 6, 7, 8]]
    ids = torch.tensor([token for row in rows for token in [*row, minitx.EOS]])
    bags = torch.stack(
        [torch.tensor([*r, minitx.EOS]).bincount(minlength=10) for r in rows]
    ).float()
    wanted = torch.randn(4, 3)
    exact = torch.linalg.solve(bags.T @ bags + torch.eye(10), bags.T @ wanted)
    torch.testing.assert_close(initialisation._least_squares(ids, wanted, 10), exact)
