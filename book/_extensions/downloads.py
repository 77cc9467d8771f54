"""Write the files that a page downloads, with the listing that the widgets' `download.js` reads."""

import hashlib
import json
from pathlib import Path


def listing(files: dict[str, bytes]) -> bytes:
    """The sizes are for the progress bar, since a host that compresses announces other ones."""
    entries = {
        name: {"size": len(content), "hash": hashlib.sha256(content).hexdigest()[:16]}
        for name, content in files.items()
    }
    return json.dumps(entries).encode()


def write_all(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
