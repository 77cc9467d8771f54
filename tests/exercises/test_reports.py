"""What the checker accepts, and what it says when a solution is not even wrong."""

import math

import pytest
import torch

from minitx import InputError, exercises

NAME = "scaled_dot_product_attention"


def finish(scores, value, mask, fill=-math.inf):
    weights = (scores if mask is None else scores.masked_fill(~mask, fill)).softmax(dim=-1)
    return weights @ value, weights


def scales_the_query(q, k, v, mask=None):
    return finish(q / q.shape[-1] ** 0.5 @ k.mT, v, mask)


def multiplies_by_the_reciprocal(q, k, v, mask=None):
    return finish(q @ k.mT * q.shape[-1] ** -0.5, v, mask, fill=-1e4)


def uses_einsum(q, k, v, mask=None):
    return finish(torch.einsum("...qd,...kd->...qk", q, k) / math.sqrt(q.shape[-1]), v, mask)


def loops(q, k, v, mask=None):
    rows = [(q[..., [i], :] * k).sum(dim=-1) for i in range(q.shape[-2])]
    return finish(torch.stack(rows, dim=-2) / math.sqrt(q.shape[-1]), v, mask)


@pytest.mark.parametrize(
    "solution", [scales_the_query, multiplies_by_the_reciprocal, uses_einsum, loops]
)
def test_any_correct_attention_passes(solution):
    assert exercises.check(NAME, solution).passed


def test_failing_only_in_fp16_and_on_an_empty_row_passes_with_notes():
    def billion(q, k, v, mask=None):
        return finish(q @ k.mT / math.sqrt(q.shape[-1]), v, mask, fill=-1e9)

    report = exercises.check(NAME, billion)
    assert report.passed
    assert report.message.count("Note:") == 2


def test_an_exception_points_to_the_learners_line():
    def untransposed(q, k, v, mask=None):
        scores = torch.matmul(q, k)
        return finish(scores, v, mask)

    message = exercises.check(NAME, untransposed).message
    assert "RuntimeError" in message
    assert "scores = torch.matmul(q, k)" in message


@pytest.mark.parametrize(
    ("name", "solution", "words"),
    [
        ("causal_mask", lambda n_queries, n_keys=None: None, "returns nothing"),
        ("padding_mask", lambda ids, pad_id=0: ids != pad_id, "shape"),
        ("softmax", lambda scores: scores.copy_(scores.softmax(-1)), "in place"),
        ("softmax", lambda scores: scores.detach().softmax(-1), "gradient"),
        (NAME, lambda q, k, v, mask=None: loops(q, k, v, mask)[0], "should return 2 things"),
        ("FeedForward", lambda x: x, "Pass the class itself"),
        ("softmax", torch.ones(3), "Pass the function itself"),
    ],
)
def test_a_solution_of_the_wrong_kind_is_told_so(name, solution, words):
    report = exercises.check(name, solution)
    assert not report.passed
    assert words in report.message


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'causal_mask'"):
        exercises.check("casual_mask", loops)


def test_checking_leaves_the_random_state_alone():
    before = torch.get_rng_state()
    exercises.check(NAME, loops)
    assert torch.equal(torch.get_rng_state(), before)


def test_an_error_text_stays_text_in_the_report():
    def shouts(scores):
        raise ValueError("<img src=x>")

    assert "<img" not in exercises.check("softmax", shouts)._repr_html_()
