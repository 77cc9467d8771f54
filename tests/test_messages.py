"""Whatever a person reads is in the catalogue, as a literal with named placeholders."""

import ast
import re
import string

import pytest
from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from minitx import messages
from minitx.messages import ntr, tr
from scripts.translations import PACKAGE
from scripts.translations.catalogues import TEMPLATE

# nn knows only torch, so its few errors stay plain.
SOURCES = [p for p in sorted(PACKAGE.rglob("*.py")) if PACKAGE / "nn" not in p.parents]


def calls():
    for path in SOURCES:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call):
                yield f"{path.relative_to(PACKAGE)}:{node.lineno}", ast.unparse(node.func), node


def words_in(node):
    """The literal text of a string or an f-string, if it has two words in a row."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    text = "{}".join(p.value for p in parts if isinstance(getattr(p, "value", None), str))
    return re.search(r"[a-zA-Z]{2,} [a-z]{2,}", text)


def test_the_template_misses_no_message_that_is_nested_in_another():
    with TEMPLATE.open("rb") as file:
        known = {m.id[0] if m.pluralizable else m.id for m in read_po(file)}
    used = [call.args[0] for _, name, call in calls() if name in ("tr", "ntr", "N_")]
    assert {text.value for text in used if isinstance(text, ast.Constant)} - known == set()
    for path in PACKAGE.rglob("*.js"):
        found = re.findall(r'\bn?tr\(\s*"([^"\\]*)"[,)]', path.read_text(encoding="utf-8"))
        assert set(found) - known == set()


def test_no_error_warning_or_printed_line_bypasses_the_catalogue():
    # A module's AttributeError repeats Python's own words.
    says = re.compile(r"(?!Attribute)\w*Error|warn|print|typer\.(echo|BadParameter)")
    plain = [at for at, name, c in calls() if says.fullmatch(name) and any(map(words_in, c.args))]
    assert plain == []


def test_each_message_is_a_literal_that_is_given_just_its_placeholders():
    wrong = []
    for at, name, call in calls():
        texts = call.args[: {"tr": 1, "ntr": 2}.get(name, 0)]
        if any(isinstance(text, ast.JoinedStr | ast.BinOp) for text in texts):
            wrong.append(at)
        given = {keyword.arg for keyword in call.keywords}
        if texts and all(isinstance(text, ast.Constant) for text in texts) and None not in given:
            fields = [f for t in texts for _, f, _, _ in string.Formatter().parse(t.value)]
            used = {re.match(r"\w*", field)[0] for field in fields if field is not None}
            if used - ({"n"} if name == "ntr" else set()) != given:
                wrong.append(at)
    assert wrong == []


@pytest.fixture
def german(tmp_path, monkeypatch):
    catalogue = Catalog("de")
    catalogue.add("{name} is {size:.1f} MB", "{size:.1f} MB hat {name}")
    catalogue.add(("one head", "{n} heads"), ("ein Kopf", "{n} Köpfe"))
    (tmp_path / "de/LC_MESSAGES").mkdir(parents=True)
    with (tmp_path / "de/LC_MESSAGES/minitx.mo").open("wb") as file:
        write_mo(file, catalogue)
    monkeypatch.setattr(messages, "_LOCALE", tmp_path)
    monkeypatch.setenv("MINITX_LANG", "de")
    messages.catalogue.cache_clear()
    yield
    messages.catalogue.cache_clear()


def test_a_compiled_catalogue_is_used_and_what_it_lacks_stays_english(german):
    assert tr("{name} is {size:.1f} MB", name="{x}", size=2.25) == "2.2 MB hat {x}"
    assert [ntr("one head", "{n} heads", n) for n in (1, 3)] == ["ein Kopf", "3 Köpfe"]
    assert tr("A {set} of words") == "A {set} of words"
