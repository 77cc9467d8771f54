"""The pages that a reader needs before there is a site, such as README.zh.md."""

import re
from pathlib import Path

from myst_parser.mdit_to_docutils.base import default_slugify

from minitx.editions import passages, translated, with_notice
from scripts.translations import ROOT

_PAGES = "README", "docs/installing", "docs/teaching"
_WRITTEN = "<!-- Written by `make messages`. Edit the English page, or its catalogue. -->\n\n"


def pages(language: str) -> dict[Path, str]:
    """They stand beside the English ones, so that the same links work."""
    return {ROOT / f"{page}.{language}.md": _page(page, language) for page in _PAGES}


def _page(page: str, language: str) -> str:
    text = (ROOT / f"{page}.md").read_text(encoding="utf-8")
    for heading in reversed([passage for passage in passages(text) if passage.is_heading]):
        anchor = f'\n\n<a id="{default_slugify(heading.text)}"></a>'
        text = text[: heading.end] + anchor + text[heading.end :]
    text = re.sub(
        r"^(#+ .*)\n\n(<a id=.*)", r"\2\n\n\1", translated(text, language, page), flags=re.M
    )
    names = "|".join(Path(page).name for page in _PAGES)
    text = re.sub(rf"(\]\((?:docs/|\.\./)?(?:{names}))\.md", rf"\1.{language}.md", text)
    return _WRITTEN + with_notice(text, language)
