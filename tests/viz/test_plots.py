import pytest
import torch
from matplotlib.figure import Figure

import minitx
from minitx import InputError, viz


def test_each_of_many_labels_stands_on_its_own_row_and_column():
    queries, keys = [f"q{i}" for i in range(23)], [f"k{i}" for i in range(31)]
    weights = torch.rand(23, 31)
    ax = viz.plot_attention(weights, queries, keys, Figure().add_subplot())
    for labels, axis, tokens in [
        (ax.get_yticklabels(), 1, queries),
        (ax.get_xticklabels(), 0, keys),
    ]:
        placed = [(label.get_position()[axis], label.get_text()) for label in labels]
        assert placed == [(i + 0.5, token) for i, token in enumerate(tokens)]
    assert (ax.collections[0].get_array() == weights.numpy()).all()


def test_tokens_and_alt_text_stay_text(monkeypatch):
    shown = []
    monkeypatch.setattr("minitx.viz.figures.display", lambda bundle, raw: shown.append(bundle))
    tokens = ["$x_1$", r"$\nosuch$", "--></svg></script><img src=x>"]
    with viz.figure('"><img src=x>') as ax:
        viz.plot_attention(torch.eye(3), tokens, tokens, ax)
    drawing = shown[0]["text/html"]
    assert "<img" not in drawing
    assert "Oblique" not in drawing  # the font in which mathtext would set the x


def test_the_position_plot_shows_the_table():
    table = minitx.sinusoidal_positions(5, 12)
    ax = viz.plot_positions(table, Figure().add_subplot())
    assert (ax.collections[0].get_array() == table.numpy()).all()


def test_weights_that_do_not_fit_their_labels_are_refused():
    with pytest.raises(InputError, match="pick one sentence and one head"):
        viz.plot_attention(torch.rand(2, 3, 4), "abc", "abcd")
    with pytest.raises(InputError, match="at most 200"):
        viz.plot_attention(torch.rand(1, 201), ["a"], ["b"] * 201)
