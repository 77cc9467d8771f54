"""Carry all kept parts to another machine, to the site or to a lecturer, as one zip file."""

import io
import zipfile
from pathlib import Path, PurePosixPath

from minitx.aliases import RENAMED, with_new_names
from minitx.errors import InputError
from minitx.exercises import answer_notebook
from minitx.exercises.catalogue import EXERCISES
from minitx.exercises.kept_parts import FOLDER, set_aside
from minitx.files import write_atomically
from minitx.messages import tr

_LARGEST_PART = 1_000_000  # bytes
_LARGEST_NOTEBOOK = 20_000_000
_FILES = {f"{name}.py" for name in [*EXERCISES, *RENAMED]}


def export_kept(file: str | Path = "my_parts.zip", folder: str | Path = FOLDER) -> Path:
    """Write the kept parts in `folder` to one zip file, and return its path.

    The course's site, ``minitx lab`` and ``minitx grade`` all take this file.
    """
    content = packed(folder := Path(folder).expanduser(), {})
    write_atomically(target := Path(file).expanduser(), content)
    names = ", ".join(path.stem for path in _kept(folder))
    print(tr("Written to {target}: {names}.", target=target, names=names))
    return target


def _kept(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.py") if path.name in _FILES)


def packed(folder: Path, drafts: dict[str, str]) -> bytes:
    """The zip file. `drafts` has the code in the site's editors, by exercise."""
    if not (paths := _kept(folder)) and not drafts:
        raise InputError(
            tr(
                "no part is kept in {folder}; a part is kept when it passes its check",
                folder=folder,
            )
        )
    kept = {path.stem: _text(path.read_bytes()) for path in paths}
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in paths:
            archive.writestr(f"{FOLDER}/{path.name}", path.read_bytes())
        archive.writestr(f"{FOLDER}/{answer_notebook.NAME}", answer_notebook.write(kept, drafts))
    return content.getvalue()


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")


def import_kept(file: str | Path, folder: str | Path = FOLDER) -> None:
    """Copy the parts of a file from `export_kept` into `folder`, without running them.

    A part that is there already, and differs, stays beside the new one as ``NAME.py.old``.
    """
    parts, _ = unpacked(Path(file).expanduser())
    (target := Path(folder).expanduser()).mkdir(parents=True, exist_ok=True)
    for name, content in parts.items():
        if (path := target / name).exists() and path.read_bytes() != content:
            print(
                tr(
                    "The {name} that was here differs, and is now {copy}.",
                    name=name,
                    copy=set_aside(path).name,
                )
            )
        write_atomically(path, content, only_writer=False)
    if parts:
        names = ", ".join(name.removesuffix(".py") for name in parts)
        print(tr("Copied into {target}: {names}.", target=target, names=names))
    else:
        print(tr("No answer in {file} has passed yet.", file=file))


def unpacked(file: Path) -> tuple[dict[str, bytes], dict[str, str]]:
    """The kept files by name, and the text for each exercise's cell."""
    parts: dict[str, bytes] = {}
    drafts: dict[str, str] = {}
    try:
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                path = PurePosixPath(entry.filename.replace("\\", "/"))
                if path.name == answer_notebook.NAME:
                    with archive.open(entry) as notebook:
                        drafts = answer_notebook.read(notebook.read(_LARGEST_NOTEBOOK))
                if path.name not in _FILES:
                    continue
                if path.name in parts:
                    raise InputError(
                        tr(
                            "{file} holds {name} twice; zip only one {folder}",
                            file=file,
                            name=path.name,
                            folder=FOLDER,
                        )
                    )
                if entry.file_size > _LARGEST_PART:
                    raise InputError(
                        tr(
                            "{name} in {file} is over the limit of 1 MB for a part",
                            name=path.name,
                            file=file,
                        )
                    )
                with archive.open(entry) as part:
                    parts[path.name] = part.read(_LARGEST_PART)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and json have many ways to fail
        raise InputError(
            tr("{file} cannot be read as a zip file of kept parts: {error}", file=file, error=error)
        ) from None
    if not parts and not drafts:
        raise InputError(
            tr("{file} holds no kept part; make the file with exercises.export_kept()", file=file)
        )
    for own, content in parts.items():  # a zip of the folder has no notebook
        drafts.setdefault(
            name := own.removesuffix(".py"), answer_notebook.as_cell(name, _text(content))
        )
    return parts, {
        RENAMED.get(n, n): with_new_names(d) if n in RENAMED else d for n, d in drafts.items()
    }
