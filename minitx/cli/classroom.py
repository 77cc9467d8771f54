"""`minitx handout` and `minitx grade`."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from tqdm import tqdm

from minitx.cli.language import Language, switch_to
from minitx.errors import InputError
from minitx.files import write_atomically
from minitx.messages import language, tr

if TYPE_CHECKING:
    from minitx.classroom.handins import Notebook

# The commands import their parts when they run, so that `minitx translate` need not wait for them.

Tasks = Annotated[
    Path | None,
    typer.Option("--exercises", metavar="FILE", help=tr("A Python file of your own exercises.")),
]
_say = partial(typer.echo, err=True)


def handout(
    folder: Annotated[Path, typer.Argument(help=tr("A new folder for the students' copy."))],
    tasks: Tasks = None,
    lang: Language = None,
) -> None:
    from minitx.classroom.assignment import assignment_notebook, read_tasks
    from minitx.classroom.copies import copy_chapters, installed_version

    lang = switch_to(lang) if lang else language()
    if folder.exists() and any(folder.iterdir()):
        raise InputError(
            tr("{folder} is not empty, and may hold solutions; choose a new folder", folder=folder)
        )
    own = read_tasks(tasks)
    copy_chapters(folder, answers=False, language=lang)
    if own:
        write_atomically(folder / "assignment.ipynb", assignment_notebook(own.values()).encode())
        _say(
            tr(
                "Wrote the chapters and assignment.ipynb to {folder}, without solutions.",
                folder=folder,
            )
        )
    else:
        _say(tr("Wrote the chapters to {folder}, without solutions.", folder=folder))
    _say(
        tr(
            "They stay at minitx {version}, which your students should install.",
            version=installed_version(),
        )
    )


def grade(
    folder: Annotated[
        Path,
        typer.Argument(
            help=tr("A folder or zip of hand-ins, such as Moodle, Canvas or Blackboard gives.")
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help=tr("A new file for the marks."))] = Path(
        "grades.csv"
    ),
    chapter: Annotated[
        list[str] | None,
        typer.Option(metavar="N", help=tr("Mark this chapter, such as 3 or A; can be repeated.")),
    ] = None,
    tasks: Tasks = None,
    seconds: Annotated[
        float, typer.Option(min=0.1, help=tr("The time limit for one answer."))
    ] = 20,
    given: Annotated[
        Path | None,
        typer.Option(
            "--handout",
            metavar="FOLDER",
            help=tr("Mark everyone on the exercises of this handout."),
        ),
    ] = None,
) -> None:
    from minitx.classroom.assignment import read_tasks
    from minitx.classroom.gradebook import feedback, gradebook
    from minitx.classroom.grading import mark_handin
    from minitx.classroom.handins import read_handins
    from minitx.classroom.releases import exercises_to_mark

    if out.exists():
        raise InputError(
            tr("{out} exists already; remove it, or name another file with --out", out=out)
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    evidence = out.with_name(f"{out.stem}-feedback.txt")
    handins = read_handins(folder, ignore=list(filter(None, [evidence, tasks])))
    own = read_tasks(tasks)
    names, due = list[str](), [list[str]() for _ in handins]
    if chapter or not own:  # the course's answers can be copied, so they join yours only on request
        names, due = exercises_to_mark(handins, chapter or [], _read_handout(given))
    names, due = [*names, *own], [[*theirs, *own] for theirs in due]
    if not names:
        raise InputError(
            tr(
                "no notebook in {folder} checks an exercise; add --chapter or --exercises",
                folder=folder,
            )
        )
    for platform in sorted({handin.platform for handin in handins} - {""}):
        _say(
            tr(
                "The files are named as {platform} names them, and are grouped by student.",
                platform=platform,
            )
        )
    pool = ThreadPoolExecutor(min(4, os.cpu_count() or 1))
    try:
        marking = pool.map(partial(mark_handin, tasks=tasks, seconds=seconds), handins, due)
        rows = list(
            zip(handins, tqdm(marking, tr("marking"), len(due), unit=tr("student")), strict=True)
        )
    finally:
        pool.shutdown(cancel_futures=True)
    write_atomically(evidence, feedback(names, rows))
    write_atomically(out, gradebook(names, rows))
    _say(
        tr(
            "Wrote {out}. Students: {students}. Exercises: {exercises}.",
            out=out,
            students=len(handins),
            exercises=len(names),
        )
    )
    _say(tr("{evidence} has the code that was run for each mark.", evidence=evidence))
    for handin, marks in rows:
        for problem in handin.problems:
            _say(f"{handin.student}: {problem}")
        if absent := ", ".join(name for name in names if name not in marks):
            _say(
                tr(
                    "{student}: This version lacks {absent}. With --handout, a missing exercise "
                    "gets 0.",
                    student=handin.student,
                    absent=absent,
                )
            )


def _read_handout(folder: Path | None) -> list["Notebook"]:
    from minitx.classroom.handins import read_handins

    found = [n for handin in read_handins(folder, []) for n in handin.notebooks] if folder else []
    if folder and not any(notebook.exercises() for notebook in found):
        raise InputError(
            tr("{folder} has no chapter; name a folder that `minitx handout` wrote", folder=folder)
        )
    return found
