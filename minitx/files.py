"""Write a file so that a crash or a full disk leaves the old one whole."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Fill a file beside `path`, and then rename it, which takes one move."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
