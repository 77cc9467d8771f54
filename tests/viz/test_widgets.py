"""The Python side of the widgets. What they draw is tested in tests/browser."""

import pytest
import torch

import minitx
from minitx import InputError, viz

TOO_MUCH = {
    "from 2 to 256": lambda t: viz.PositionHeatmap(length=257),
    "from 1 to 80": lambda t: viz.AttentionExplorer(t, ["Hund " * 81]),
    "from 1 to 8 ": lambda t: viz.BeamTree(t, ["Hund"] * 9),
    "to 1,000 ": lambda t: viz.TokenBatch(t.tokenizer, [("a" * 10**7, "a")]),
    "from 1 to 12": lambda t: viz.MaskBuilder(["a"] * 13),
    "is empty": lambda t: viz.AttentionExplorer(t, [" "]),
    "NaN": lambda t: viz.PositionHeatmap(learned=torch.full((3, 4), torch.nan)),
}


@pytest.mark.parametrize("words", TOO_MUCH)
def test_what_cannot_be_drawn_is_refused_with_the_limit(translator, words):
    with pytest.raises(InputError, match=words):
        TOO_MUCH[words](translator)


def test_a_refusal_in_a_callback_reaches_the_browser(translator):
    widget, sent = viz.AttentionExplorer(translator, ["Ein Hund."]), []
    widget.send = sent.append
    widget._reply(None, {"id": "7", "texts": ["Hund " * 81]}, None)
    assert sent[0]["id"] == "7"
    assert "from 1 to 80" in sent[0]["error"]


def test_making_a_widget_leaves_the_random_state_alone():
    before = torch.get_rng_state()
    viz.DimensionFlow(minitx.Config(100))
    assert torch.equal(torch.get_rng_state(), before)
