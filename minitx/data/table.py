"""Split a table into rows and cells, as people, spreadsheets and programs save it."""

import csv
import json
import re
from pathlib import Path
from typing import NamedTuple

from minitx.data.text import MAX_FILE_BYTES, at_line, read_text
from minitx.errors import InputError
from minitx.messages import tr

# Sentences hold commas and semicolons but no tabs, so a tie goes to the earlier separator.
_SEPARATORS = "\t", ";", ","
_JSON_START = re.compile(r"""\s*(\[\s*)?\{\s*["'][^"'\n]*["']\s*:(?!.*\}\t)""")
_WRAPPER, _CODE = {"id", "translation"}, re.compile(r"[a-z]{2,3}([-_]\w+)?$")  # as in "zh-Hans"

Row = tuple[int, list[str]]  # the line on which it begins, and its cells


class Table(NamedTuple):
    """The rows of a file, split at one separator. With None, the first row is the keys of JSON."""

    rows: list[Row]
    separator: str | None
    problem: str = ""  # why the file must be refused, if this proves to be its separator

    def checked(self) -> "Table":
        """This table, once it is chosen, unless it has a problem."""
        if self.problem:
            raise InputError(self.problem)
        return self


def read_tables(path: Path) -> list[Table]:
    """The file split at each separator, for the caller to choose by the columns that it needs."""
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    if {".json", ".jsonl", ".ndjson"}.intersection(path.suffixes) or _JSON_START.match(text):
        return [Table(_json_rows(path, lines), None)]
    return [_split(path, lines, separator) for separator in _SEPARATORS]


def _split(path: Path, lines: list[str], separator: str) -> Table:
    problem = ""
    rows, bad_line = _csv_rows(lines, separator)
    if bad_line:
        rows = [(n, line.split(separator)) for n, line in enumerate(lines, start=1)]
        if _quotes_its_cells(lines, separator):
            unclosed = tr(
                "a quote does not close where its cell ends; check that every quote "
                'in the file is closed, and write a quote inside a cell as ""'
            )
            problem = at_line(path, bad_line, unclosed)
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in rows]
    return Table([row for row in rows if any(row[1])], separator, problem)


def _csv_rows(lines: list[str], separator: str) -> tuple[list[Row], int | None]:
    """The rows by the rules of CSV, up to the first line that breaks them."""
    csv.field_size_limit(MAX_FILE_BYTES)
    source = (f"{line}\n" for line in lines)
    reader = csv.reader(source, delimiter=separator, strict=True, skipinitialspace=True)
    between_cells = re.compile("\t" if separator == "\t" else rf"{separator}(?! |$|\d{{3}})")
    rows: list[Row] = []
    start = 0
    try:
        for cells in reader:
            # A cell may hold line breaks. But if each of its lines is a whole row, it is
            # a quotation that runs over several sentences.
            if len(span := lines[start : reader.line_num]) > 1:
                spaced = f'{separator} "' in span[0]  # so a space may follow the file's separator
                split = re.compile(separator).split if spaced else between_cells.split
                whole = [len(split(line)) >= len(cells) for line in span if line]
                if sum(whole) > len(whole) / 2:
                    return rows, start + 1
            rows.append((start + 1, cells))
            start = reader.line_num
    except csv.Error:
        return rows, start + 1
    return rows, None


def _quotes_its_cells(lines: list[str], separator: str) -> bool:
    """Whether the file puts quotes around cells. If not, its quotes belong to the sentences."""
    pattern = re.compile(rf'(?:^|{separator}) *"((?:[^"]|"")*+)" *(?={separator}|$)', re.MULTILINE)
    if separator != "\t":
        return bool(pattern.search("\n".join(lines)))
    # Most corpora with tabs quote nothing, though a sentence may be all in quotes. A program
    # quotes either every row, or those cells that hold a separator or a quote.
    found = [pattern.findall(line) for line in lines if '"' in line]
    # A program doubles a quote. So does a dialogue with no spaces, but its row breaks the rules.
    doubled = (line for line in lines if '""' in line and '""' in " ".join(pattern.findall(line)))
    if any(_csv_rows([line], separator)[1] is None for line in doubled):
        return True
    needed = sum(bool(re.search('[\t;,"]', cell)) for cells in found for cell in cells)
    with_quotes = sum('"' in cell for line in lines for cell in line.split("\t"))
    return sum(map(bool, found)) > sum(map(bool, lines)) / 2 or needed > with_quotes / 2


def _json_rows(path: Path, lines: list[str]) -> list[Row]:
    """The keys of the first object, and then each object's values for those keys."""
    rows: list[Row] = []
    for number, line in enumerate(lines, start=1):
        if line.strip():
            record = _json_record(path, number, line)
            rows = rows or [(number, list(record))]
            keys = rows[0][1]
            if sum(key in record for key in keys) < 2:
                problem = tr(
                    "there is text under {found!r:.200}; "
                    "give every line two texts, under the keys of the first: {keys!r:.200}",
                    found=list(record),
                    keys=keys,
                )
                raise InputError(at_line(path, number, problem))
            rows.append((number, [record.get(key, "") for key in keys]))
    return rows


def _json_record(path: Path, number: int, line: str) -> dict[str, str]:
    """The texts of one object, which Hugging Face's corpora nest under "translation"."""
    try:
        record = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
        inner = record.get("translation")
        if isinstance(inner, dict) and (record.keys() <= _WRAPPER or all(map(_CODE.match, inner))):
            record = inner
        texts = {
            key: json.dumps(value) if isinstance(value, bool) else (value or "").strip()
            for key, value in record.items()
            if not isinstance(value, list | dict)
        }
        "".join(texts.values()).encode()  # JSON can spell half a character, which UTF-8 refuses
    except (ValueError, AttributeError, RecursionError):
        problem = tr(
            "{text!r:.60} is not a valid JSON object; put one on each line, as in {example}",
            text=line.strip(),
            example='{"de": "Ein Hund.", "en": "A dog."}',
        )
        raise InputError(at_line(path, number, problem)) from None
    if len(record) > 2:  # beside just one other key, "id" is Indonesian
        texts.pop("id", None)
    return texts
