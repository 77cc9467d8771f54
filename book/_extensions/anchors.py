"""Give a translated section the English one's address, so that each link works in every edition."""

import re

import edition
from docutils import nodes
from myst_parser.mdit_to_docutils.base import default_slugify
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform

from minitx.messages import read_catalogue

_MARKUP = re.compile(r"\]\([^)]*\)|[`\[]")


class _EnglishAnchors(SphinxTransform):
    default_priority = 100  # before any link is resolved

    def apply(self, **_: object) -> None:
        document, slugs = self.document, self.document.myst_slugs
        page = re.sub(r"book/(names|glossary)", r"chapters/\1", self.env.docname)
        english = {entry.string: str(entry.id) for entry in read_catalogue(edition.LANGUAGE, page)}
        sections = list(document.findall(nodes.section))
        for section in sections:
            del document.ids[section["ids"].pop(0)]
        document.id_counter.clear()
        slugs.clear()
        for section in sections:
            title = section[0]
            assert isinstance(title, nodes.title)
            name = _MARKUP.sub("", english.get(title.rawsource, title.rawsource))
            section["names"] = [nodes.fully_normalize_name(name)]
            slugs.setdefault(
                default_slugify(name), (section.line, document.set_id(section), title.astext())
            )


def setup(app: Sphinx) -> None:
    if not edition.IS_ORIGINAL:
        app.add_transform(_EnglishAnchors)
