"""Every chapter has diagrams, problems and the field's words, and lets the reader think first."""

import inspect
import re
from itertools import pairwise

import folds
import glossary
import jupytext
import pytest
import torch
from link_terms import linked
from transformers.models.bart import modeling_bart
from transformers.models.gpt2 import configuration_gpt2, modeling_gpt2
from transformers.models.llama import configuration_llama, modeling_llama

import diagrams
import minitx
from tests.notebooks import CHAPTERS, ROOT, cells

each_chapter = pytest.mark.parametrize("chapter", CHAPTERS)
IMAGE = re.compile(r"!\[([^\]]*)\]\(images/([\w-]+)\.svg\)")
NICKNAMES = re.compile(
    r"\b(the bend|waves|odds|nudg\w+|disguise\w*|strangers?|luck|knife|league table)\b",
    re.IGNORECASE,
)


def prose(chapter):
    return "\n\n".join(cells(chapter, "markdown"))


def test_the_images_equal_their_sources_and_each_is_shown():
    drawn = {panel.name: panel.svg() for panel in diagrams.panels()}
    files = {path.stem: path.read_text(encoding="utf-8") for path in diagrams.IMAGES.glob("*.*")}
    assert files == drawn, "run `python -m diagrams`"
    assert {name for c in CHAPTERS for _, name in IMAGE.findall(prose(c))} == drawn.keys()


@each_chapter
def test_it_has_a_diagram_and_each_is_described_and_on_a_slide(chapter):
    showing = [c for c in jupytext.read(CHAPTERS[chapter]).cells if IMAGE.search(c.source)]
    assert showing
    for cell in showing:
        assert cell.metadata.get("slideshow", {}).get("slide_type") not in ("skip", "notes")
        assert all(len(alt.split()) >= 8 for alt, _ in IMAGE.findall(cell.source))


@pytest.mark.parametrize("chapter", [c for c in CHAPTERS if c <= "15" or c in ("a", "b")])
def test_it_has_pencil_problems_with_worked_solutions(chapter):
    problems = prose(chapter).split("\n### Problem ")[1:]
    assert problems
    assert all('<details class="solution">' in text.split("\n#")[0] for text in problems)


@each_chapter
def test_the_answer_to_each_prediction_is_tagged_before_the_next_section(chapter):
    waiting = None
    for cell in jupytext.read(CHAPTERS[chapter]).cells:
        text = cell.source if cell.cell_type == "markdown" else ""
        if folds.is_answer(cell):
            assert not re.search(r"^#|\*\*Predict", text, re.MULTILINE), "it would be folded away"
            waiting = None
        elif "**Predict" in text or re.search("^## ", text, re.MULTILINE):
            assert waiting is None
            waiting = text if "**Predict" in text else None


@each_chapter
def test_each_fold_has_a_kind(chapter):
    kinds = {f'<details class="{kind}">' for kind in ("hint", "solution", "aside")}
    assert set(re.findall(r"<details[^>]*>", prose(chapter))) <= kinds


@each_chapter
def test_it_uses_none_of_the_nicknames_that_have_a_standard_term(chapter):
    assert NICKNAMES.findall(prose(chapter)) == []


@each_chapter
def test_each_terms_first_use_is_linked(chapter):
    source = CHAPTERS[chapter].with_suffix(".md").read_text(encoding="utf-8")
    assert linked(source) == source, "run `make notebooks`"
    assert len(glossary.LINK.findall(source)) >= 5


def test_only_a_first_use_in_running_prose_is_linked():
    before = "## Dropout\n\n`dropout`, $x$ and [dropout](a). Its value, and **values**.\n"
    before += "Attention\nweights, dropout, and dropout."
    after = before.replace("**values", "**[values](glossary.md#value)")
    after = after.replace(
        "Attention\nweights", "[Attention\nweights](glossary.md#attention-weights)"
    )
    after = after.replace(" dropout,", " [dropout](glossary.md#dropout),")
    assert linked(before) == linked(after) == after


def test_the_glossary_is_in_order_and_every_entry_is_read_and_leads_to_a_chapter():
    text = (ROOT / "chapters/glossary.md").read_text(encoding="utf-8")
    entries = glossary.terms().values()
    assert len(entries) == text.count("\n### ")
    names = [term.name.strip("`").lower() for term in entries]
    assert all(first < second for first, second in pairwise(names))
    forms = [form for term in entries for form in (term.name, *term.synonyms)]
    assert len(forms) == len(set(forms))
    assert all(re.fullmatch(r"[\w@-]+", term.anchor) for term in entries)
    assert set(re.findall(r"\((\S+\.ipynb)\)", text)) <= {path.name for path in CHAPTERS.values()}


def test_each_name_on_the_page_of_names_is_in_the_code_of_its_column():
    def source(*modules):
        return "".join(map(inspect.getsource, modules))

    ours = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("minitx/nn/*.py"))
    layers = torch.nn.modules
    code = {
        0: ours + source(minitx.data.batching),
        2: source(layers.transformer, layers.activation, layers.sparse, layers.loss),
        3: source(modeling_gpt2, configuration_gpt2, modeling_bart)
        + source(modeling_llama, configuration_llama),
    }
    page = (ROOT / "chapters/names.md").read_text(encoding="utf-8")
    rows = [line.split("|")[1:-1] for line in page.splitlines() if "`torch.nn`" not in line]
    named = [
        (name, column)
        for row in rows
        if len(row) == 4
        for column in code
        for name in re.findall(r"`(\w+)`", row[column])
    ]
    assert len(named) > 100
    assert [name for name, column in named if not re.search(rf"\b{name}\b", code[column])] == []
