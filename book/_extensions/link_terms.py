"""Link each term's first use in each chapter to the glossary. `make notebooks` runs this."""

import re
from pathlib import Path

from glossary import CHAPTERS, LINK, terms

# These have an everyday sense too, or two technical ones. They are linked only where in bold.
_AMBIGUOUS = """
    accuracy activation advantage alignment batch benchmark checkpoint circuit combine control
    decoding dispatch expert frequency frequencies frozen head key label log-likelihood loss mask
    objective padding parameter patch policy prefix projection prompt query queries recipe retrieval
    reward rollout sampling seed source streaming stride tagging target temperature value vocabulary
""".split()  # noqa: SIM905
_AMBIGUOUS += ["base model", "reference model", "post-training"]
# What is not running prose, or is not in view at first.
_NOT_PROSE = re.compile(
    r"""\A---\n.*?\n---\n | ^(`{3,}).*?^\1 | <details.*?</details> | ^\#\#\ Read\ next.*
    | ^(?:\#|\+\+\+|\|)[^\n]* | \$\$.*?\$\$ | \$[^$]+\$ | !?\[[^\]]*\]\([^)]*\) | `[^`]+`
    | <[^>\n]+> | "[^"\n]+"
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def linked(chapter: str) -> str:
    """A chapter's source, with its links made afresh."""
    text = LINK.sub(r"\1", chapter)
    prose = _NOT_PROSE.sub(lambda found: "\0" * len(found[0]), text)
    forms = [(form, t.anchor) for t in terms().values() for form in (t.name, *t.synonyms)]
    words = " ".join(prose.lower().split())
    forms = [pair for pair in forms if pair[0].lower() in words]  # only to save time
    first: dict[str, tuple[int, int]] = {}
    # The longest first, so that "attention weights" is no use of "attention".
    for form, anchor in sorted(forms, key=lambda pair: -len(pair[0])):
        for found in _pattern(form).finditer(prose):
            first[anchor] = min(first.get(anchor, found.span()), found.span())
        prose = _pattern(form).sub(lambda found: "\0" * len(found[0]), prose)
    for anchor, (start, end) in sorted(first.items(), key=lambda item: item[1], reverse=True):
        text = f"{text[:start]}[{text[start:end]}](glossary.md#{anchor}){text[end:]}"
    return text


def _pattern(form: str) -> re.Pattern[str]:
    words = r"\s".join(map(re.escape, form.split(" ")))
    words = f"(?i:{form[0]}){words[1:]}" if form[0].islower() else words
    if form in _AMBIGUOUS:
        return re.compile(rf"(?<=\*\*){words}(?:e?s)?(?=\*\*)")
    return re.compile(rf"(?<![\w-]){words}(?:e?s)?(?![\w-])")


def sources() -> list[Path]:
    """The Markdown of each chapter."""
    return [path.with_suffix(".md") for path in sorted(CHAPTERS.glob("*.ipynb"))]


if __name__ == "__main__":
    for path in sources():
        path.write_text(linked(path.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
