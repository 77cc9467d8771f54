"""Search Chinese by pairs of characters.

Sphinx would index words, but a browser cannot cut a query into the same ones.
"""

import re

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

_HAN = re.compile(r"[\u4e00-\u9fff]+")


class _Bigrams(SearchEnglish):
    lang = "zh"
    # A run of characters gives each of its pairs, and one that stands alone gives itself.
    js_splitter_code = r"""var splitQuery = (query) =>
      [...query.matchAll(/(?=(\p{sc=Han}{2}))\p{sc=Han}|(?<!\p{sc=Han})\p{sc=Han}|\w+/gu)]
        .map((found) => found[1] ?? found[0]);"""

    def split(self, input: str) -> list[str]:
        runs = _HAN.findall(input)
        pairs = [run[start : start + 2] for run in runs for start in range(len(run) - 1)]
        return [*super().split(_HAN.sub(" ", input)), *pairs, *"".join(runs)]


def setup(app: Sphinx) -> None:
    app.add_search_language(_Bigrams)
