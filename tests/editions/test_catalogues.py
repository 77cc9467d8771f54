"""Each language's catalogues are in step with the English. A stale translation is no failure."""

import re

import pytest
from glossary import LINK, terms

from diagrams import panels
from minitx.editions import images
from minitx.messages import languages, read_catalogue
from scripts.translations import LOCALE, ROOT
from scripts.translations.catalogues import TEMPLATE, as_file, forms, is_fresh, path_of, updated
from scripts.translations.pages import pages
from scripts.translations.parity import differences
from scripts.translations.templates import templates

pytestmark = pytest.mark.slow
each_language = pytest.mark.parametrize("language", languages()[1:])


@pytest.fixture(scope="module")
def english():
    return templates()


def fresh(language, domains):
    for domain in domains:
        for entry in read_catalogue(language, domain):
            if entry.id and is_fresh(entry):
                yield domain, forms(entry.id)[-1], forms(entry.string)[-1]


def test_the_template_is_up_to_date(english):
    assert TEMPLATE.read_bytes() == as_file(english["minitx"]), "run `make messages`"


@each_language
def test_the_catalogues_hold_todays_english(english, language):
    paths = {path_of(language, domain): domain for domain in english}
    assert set((LOCALE / language).rglob("*.po")) == set(paths)
    behind = [
        d for p, d in paths.items() if p.read_bytes() != as_file(updated(language, d, english[d]))
    ]
    assert behind == [], "run `make messages`"


@each_language
def test_the_diagrams_and_the_pages_that_are_written_out_equal_their_sources(language):
    files = {images(language) / f"{panel.name}.svg": panel.svg(language) for panel in panels()}
    assert set(images(language).glob("*.svg")) == set(files)
    files |= pages(language)
    behind = [path.name for path, text in files.items() if path.read_text("utf-8") != text]
    assert behind == [], "run `make messages`"


@each_language
def test_formulas_code_links_and_placeholders_are_the_same(english, language):
    translations = list(fresh(language, english))
    faults = [
        (d, text, fault) for d, en, text in translations for fault in differences(en, text, d)
    ]
    assert translations and faults == []


def test_a_terms_first_use_has_the_glossarys_chinese_name_and_the_english(english):
    glossary = (ROOT / "chapters/glossary.md").read_text(encoding="utf-8")
    names = dict(zip(terms(), re.findall(r'"zh-Hans">(.*?)<', glossary), strict=True))
    faults, count = [], 0
    for domain, original, chinese in fresh("zh", english):
        used = {anchor: words.lower() for words, anchor in LINK.findall(original)}
        for link in LINK.finditer(chinese):
            words, anchor = link.groups()
            if re.search("[A-Za-z]", words):  # such as softmax, which Chinese texts keep
                continue
            count += 1
            is_synonym = not used[anchor].startswith(terms()[anchor].name.lower()[:-1])
            is_glossed = re.match(r"\**（[^）]*[A-Za-z]", chinese[link.end() :])
            if not is_glossed or not (is_synonym or names[anchor] in words):
                faults.append((domain, link[0]))
    assert count > 500 and faults == []
