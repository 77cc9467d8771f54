"""How a page is cut into passages, and put together again in another language."""

import pytest
from babel.messages.catalog import Catalog
from markdown_it import MarkdownIt

from minitx import editions, messages
from scripts.translations import catalogues
from scripts.translations.parity import differences

PAGE = """\
---
title: not prose
---

# The title

A paragraph of
two lines.

- One item, of
  two lines.
- $x_{not}$ `prose`

$$
- \\text{not prose}
$$

| Its head | `code` |
| --- | --- |
| `a` | 12 |

<details class="hint">
<summary>A hint</summary>

```python
# not prose
```

</details>
"""


@pytest.fixture
def translate(monkeypatch):
    def translate(text, known):
        catalogue = known if isinstance(known, Catalog) else catalogue_of(known)
        monkeypatch.setattr(editions, "read_catalogue", lambda *_: catalogue)
        return editions.translated(text, "zh", "page")

    return translate


def catalogue_of(pairs):
    catalogue = Catalog("zh_CN")
    for english, chinese in pairs.items():
        catalogue.add(english, chinese)
    return catalogue


def test_a_passage_is_prose_on_one_line():
    assert [passage.text for passage in editions.passages(PAGE)] == [
        "The title",
        "A paragraph of two lines.",
        "One item, of two lines.",
        "| Its head | `code` |",
        "A hint",
    ]


def test_only_the_passages_change(translate):
    known = {"The title": "标题", "One item, of two lines.": "一项。", "A hint": "提示"}
    wanted = PAGE.replace("The title", "标题").replace("A hint", "提示")
    assert translate(PAGE, known) == wanted.replace("One item, of\n  two lines.", "一项。")


def test_bold_beside_chinese_punctuation_is_bold_and_stars_in_code_stay(translate):
    text = translate("Some words", {"Some words": "叫作**“键”**（key），`a ** b ** c`，*简单。*好"})
    assert MarkdownIt().renderInline(text) == (
        "叫作<strong>“键”</strong>（key），<code>a ** b ** c</code>，<em>简单。</em>好"
    )


def test_a_changed_paragraph_is_marked_stale_and_shown_in_english(translate, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogues, "LOCALE", tmp_path)
    (path := catalogues.path_of("zh", "minitx")).parent.mkdir(parents=True)
    old, new = "The model has four heads in a layer.", "The model has eight heads in a layer."
    path.write_bytes(catalogues.as_file(catalogue_of({old: "每层四个头。", "It stays.": "不变。"})))
    catalogue = catalogues.updated("zh", "minitx", catalogue_of({new: "", "It stays.": ""}))
    written = catalogues.as_file(catalogue).decode()
    assert f'#, fuzzy\n#| msgid "{old}"\nmsgid "{new}"\nmsgstr "每层四个头。"' in written
    assert translate(f"{new}\n\nIt\nstays.", catalogue) == f"{new}\n\n不变。"


@pytest.mark.parametrize(
    ("english", "chinese", "domain", "named"),
    [
        ("Take $x^2$.", "取 $x^3$。", "page", "formulas"),
        ("Call `pad`.", "调用 pad。", "page", "code"),
        ("See [it](a.md#b).", "见[它](a.md)。", "page", "links"),
        ("| a | b |", "| 甲 乙 |", "page", "table cells"),
        ("It is **bold**.", "它是**粗体。", "page", "bold"),
        ("{n:,} rows", "{n} 行", "minitx", "placeholders"),
    ],
)
def test_each_kind_of_difference_is_found(english, chinese, domain, named):
    assert named in next(differences(english, chinese, domain))


@pytest.mark.parametrize(
    ("name", "code"), [("zh", "zh"), ("zh_CN.UTF-8", "zh"), ("ZH-Hans", "zh"), ("../x", "en")]
)
def test_a_language_may_be_named_with_its_region(name, code, monkeypatch):
    monkeypatch.setenv("MINITX_LANG", name)
    assert messages.language() == code
