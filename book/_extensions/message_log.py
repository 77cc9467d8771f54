"""Runs in a chapter's kernel while it is recorded, and logs each message with its arguments."""

import gettext
import json
import string
from pathlib import Path

from minitx import messages

_FORMATTER = string.Formatter()


def placeholders(template: str) -> list[str]:
    """As they are written, such as "{count:,}"."""
    return [
        "{" + name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "") + "}"
        for _, name, spec, conversion in _FORMATTER.parse(template)
        if name is not None
    ]


def log_to(file_name: str) -> None:
    """Each line gets the English text, the message's id, its count, and each placeholder's text."""
    path, previous = Path(file_name), set[str]()

    def log(*entry: object) -> None:
        if not path.exists():  # the recorder takes the file after each cell
            previous.clear()
        if (line := json.dumps(entry) + "\n") not in previous:
            previous.add(line)
            with path.open("a", encoding="utf-8") as file:
                file.write(line)

    class Template(str):
        key: str
        n: int | None

        def format(self, /, **values: object) -> str:  # type: ignore[override]
            filled = {one: one.format(**values) for one in placeholders(self)}
            log(text := str.format(self, **values), self.key, self.n, filled)
            return text

    class Catalogue(gettext.NullTranslations):
        def gettext(self, message: str) -> str:
            log(message, message, None, {})
            return self._template(message, message, None) if "{" in message else message

        def ngettext(self, msgid1: str, msgid2: str, n: int) -> str:
            return self._template(msgid1 if n == 1 else msgid2, msgid1, int(n))

        def _template(self, text: str, key: str, n: int | None) -> Template:
            template = Template(text)
            template.key, template.n = key, n
            return template

    vars(messages)["catalogue"] = Catalogue
