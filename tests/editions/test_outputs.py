"""A chapter is executed in English, and its outputs are then shown in Chinese."""

import html
import json
import re

import message_log
import pytest
import torch
from nbformat.v4 import new_code_cell, new_output
from translated_outputs import MESSAGES, translate_outputs

from minitx import Config, exercises, messages, probes, viz
from minitx.messages import tr


@pytest.fixture
def both(tmp_path, monkeypatch):
    """An output that was recorded and then translated, and the same one made in Chinese."""

    def both(show):
        with monkeypatch.context() as patch:
            patch.setattr(messages, "catalogue", messages.catalogue)
            message_log.log_to(str(log := tmp_path / "log"))
            cell = new_code_cell(outputs=[new_output("display_data", show())])
        cell.metadata[MESSAGES] = list(map(json.loads, log.read_text("utf-8").splitlines()))
        monkeypatch.setenv("MINITX_LANG", "zh")
        messages.catalogue.cache_clear()
        translate_outputs([cell])
        return cell.outputs[0].data, show()

    yield both
    messages.catalogue.cache_clear()


def state(data):
    return json.loads(html.unescape(re.search(r'data-state="(.*?)"', data["text/html"])[1]))


def test_a_report_with_messages_inside_messages(both):
    def show():
        report = exercises.check("softmax", lambda s: s.exp() / s.exp().sum(), keep=False)
        return {"text/plain": repr(report), "text/html": report._repr_html_()}

    translated, made = both(show)
    assert translated == made and "每一行" in made["text/plain"]


def test_a_quiz(both):
    translated, made = both(lambda: {"text/html": exercises.quiz(3).to_html()})
    assert state(translated) == state(made)
    assert "查询" in state(made)["questions"][0]["text"]


def test_a_widgets_data_is_not_taken_for_a_message(both):
    def show():
        widget = viz.AttentionCalculator(["key", "Check", "a"], torch.ones(2), *torch.ones(2, 3, 2))
        return {"text/html": widget.to_html()}

    translated, made = both(show)
    assert state(translated) == state(made) and "Check" in str(state(made))


def test_a_message_that_was_wrapped(both):
    def show():
        text = tr("To repeat it in a clone: {command}", command="make a \\1 {b}")
        return {"text/plain": text.replace(" in a ", " in\na ")}

    translated, made = both(show)
    assert translated == made and "repeat" not in made["text/plain"]


def test_an_id_that_is_a_label_in_lower_case_stays(both):
    translated, made = both(lambda: {"text/html": viz.DimensionFlow(Config(100)).to_html()})
    assert state(translated) == state(made) and "encoder output" in str(state(made))


def test_a_diagnosis_with_its_labels_and_lists(both):
    found = probes.Finding("padding", "0.5")
    diagnosis = probes.Diagnosis((found,), ("future", "gradient"), ())
    translated, made = both(lambda: {"text/plain": repr(diagnosis)})
    assert "".join(translated["text/plain"].split()) == "".join(made["text/plain"].split())
    assert "Evidence" not in made["text/plain"]
