"""Bring every catalogue up to the English, and list what is left to translate."""

from minitx.messages import languages, read_catalogue
from scripts.translations import ROOT
from scripts.translations.catalogues import TEMPLATE, as_file, forms, is_fresh, path_of, updated
from scripts.translations.pages import pages
from scripts.translations.templates import templates

english = templates()
TEMPLATE.write_bytes(as_file(english["minitx"]))
for language in languages()[1:]:
    left = 0
    for domain, template in english.items():
        catalogue, path = updated(language, domain, template), path_of(language, domain)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_file(catalogue))
        for message in (one for one in catalogue if one.id and not is_fresh(one)):
            state, left = "stale" if message.fuzzy else "new", left + 1
            print(f"{path.relative_to(ROOT)}: {state}: {forms(message.id)[0]!r:.70}")
    print(f"{language}: {left} to translate")
    read_catalogue.cache_clear()
    for path, text in pages(language).items():
        path.write_text(text, encoding="utf-8", newline="\n")
