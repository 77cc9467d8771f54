"""Read text files that hold one sentence on each line."""

import gzip
import io
import sys
import zlib
from pathlib import Path

from minitx.errors import InputError


def read_text(path: Path | None) -> str:
    """Read a UTF-8 file, or standard input for None. Every line ending becomes a line feed."""
    name = path or "standard input"
    try:
        raw = sys.stdin.buffer.read() if path is None else path.read_bytes()
        if path is not None and path.suffix.lower() == ".gz":
            raw = gzip.decompress(raw)
        return io.StringIO(raw.decode("utf-8-sig"), newline=None).read()
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        advice = 'save it as UTF-8 text, which Excel calls "CSV UTF-8"'
        raise InputError(f"{name}, line {line}: this is not UTF-8; {advice}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', '') or error}") from None


def read_lines(path: Path | None) -> list[str]:
    """Every line of a file, blank ones included."""
    # Not splitlines: it also breaks at form feeds and U+2028, which would misalign two files.
    return [line.removesuffix("\n") for line in io.StringIO(read_text(path))]


def read_parallel(source: Path, target: Path) -> list[tuple[str, str]]:
    """Pair the lines of two files. Blank lines at the end of either are left out."""
    sides = [read_lines(source), read_lines(target)]
    for lines in sides:
        while lines and not lines[-1].strip():
            lines.pop()
    if len(sides[0]) != len(sides[1]):
        raise InputError(
            f"{source} has {len(sides[0]):,} lines but {target} has {len(sides[1]):,}; "
            "each line of one must translate the same line of the other"
        )
    if not sides[0]:
        raise InputError(f"{source} and {target} hold no text")
    return list(zip(*sides, strict=True))
