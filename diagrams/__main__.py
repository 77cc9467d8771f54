"""Write all diagrams in each language, or with an argument such as 03 those of one chapter."""

import sys

from diagrams import panels
from minitx.editions import images
from minitx.messages import languages

for language in languages():
    images(language).mkdir(exist_ok=True)
    for panel in panels(*sys.argv[1:2]):
        path = images(language) / f"{panel.name}.svg"
        path.write_text(panel.svg(language), encoding="utf-8", newline="\n")
