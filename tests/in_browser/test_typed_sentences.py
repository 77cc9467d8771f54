"""On the site, the explorer, the beam tree and the token widget take the reader's own sentence."""

import pytest
from playwright.sync_api import expect

import minitx
from minitx import viz
from tests.browser.driving import number, press, readout, slide
from tests.browser.test_deployment import LOAD, translate
from tests.notebooks import CHAPTERS

pytestmark = pytest.mark.browser
TEXT = "Drei Kinder bauen am Strand eine Burg aus Sand."


def loaded(page, site, chapter, title, button=LOAD):
    page.goto(f"{site}/chapters/{CHAPTERS[chapter].stem}.html")
    page.evaluate("document.querySelectorAll('details.answer').forEach(d => d.open = true)")
    press(widget := page.get_by_role("group", name=title, exact=True), button)
    expect(widget.get_by_role("textbox").first).to_be_focused(timeout=60_000)
    return widget


def test_the_beam_tree_searches_as_python_does(page, site, translator):
    translate(widget := loaded(page, site, "11", "Beam search"), TEXT)
    searches = viz.BeamTree(translator, [TEXT]).data["examples"][0]["searches"]
    for size, search in enumerate(searches, 1):
        slide(widget, "Beam size", str(size))
        widget.get_by_role("slider", name="Step").press("End")
        expect(readout(widget, "result")).to_have_text(search["translation"])
        nodes = [node for step in search["steps"] for node in step]
        assert widget.locator(".mtx-nodes span").all_text_contents() == [n["token"] for n in nodes]
        winners = widget.locator(".mtx-nodes .mtx-wins span").all_text_contents()
        assert winners == [node["token"] for node in nodes if node["wins"]]


def test_the_explorer_ablates_any_heads_as_python_does(page, site, translator):
    translate(widget := loaded(page, site, "13", "Attention explorer"), TEXT)
    for label in ("Layer 1 is on", "Layer 2, head 0 is on"):
        widget.get_by_role("checkbox", name=label, exact=True).uncheck()
    off = [("decoder.layers.1.cross_attention", head) for head in range(4)]
    off.append(("decoder.layers.2.cross_attention", 0))
    request = {"texts": [TEXT], "translation": translator.translate([TEXT], 1)[0], "off": off}
    wanted = viz.AttentionExplorer(translator, [TEXT])._answer(request)
    expect(readout(widget, "without")).to_have_text(wanted["translation"], timeout=30_000)
    assert number(widget, "loss") == pytest.approx(wanted["loss"], abs=0.011)


def test_the_token_widget_adds_a_pair(page, site, translator):
    widget = loaded(page, site, "01", "Tokens and the padded batch", "Load the tokenizer (0.2 MB)")
    widget.get_by_role("textbox", name="German sentence").fill(TEXT)
    widget.get_by_role("textbox", name="English translation").fill("Sand <b>castles</b>")
    press(widget, "Add")
    for side, text in {"source": TEXT, "labels": "Sand <b>castles</b>"}.items():
        tokens = translator.tokenizer.tokens(translator.tokenizer.encode(text))
        expect(readout(widget, side)).to_contain_text("".join(tokens))


def test_a_widget_on_another_model_offers_no_typing_on_the_site(translator):
    changed = minitx.Translator.load()
    changed.model.embedding.weight.data[5] += 1
    phrasebook = minitx.Translator.load_phrasebook()
    assert "limits" in viz.BeamTree(translator, ["Hund"]).data
    assert "limits" not in viz.BeamTree(changed, ["Hund"]).data
    assert "limits" not in viz.AttentionExplorer(phrasebook, ["hallo"]).data
    assert "limits" not in viz.TokenBatch(phrasebook.tokenizer, [("hallo", "hello")]).data
