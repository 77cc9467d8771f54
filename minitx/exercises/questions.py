"""Each chapter's questions on understanding."""

import random
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING

from minitx.errors import InputError

if TYPE_CHECKING:
    from minitx.viz.widgets.quiz import Quiz


def quiz(chapter: int) -> "Quiz":
    """The questions of a chapter, as a widget that gives the reason for each answer."""
    from minitx.viz.widgets.quiz import Quiz  # here, so that checking needs no Jupyter

    files = {int(path.stem): path for path in Path(__file__).parent.glob("quizzes/*.toml")}
    if chapter not in files:
        raise InputError(f"there is no quiz for chapter {chapter!r}; choose from {sorted(files)}")
    questions = []
    for entry in tomllib.loads(files[chapter].read_text(encoding="utf-8"))["question"]:
        pairs = [entry["right"], *entry["wrong"]]
        answers = [{"text": a, "reason": why, "right": i == 0} for i, (a, why) in enumerate(pairs)]
        random.Random(entry["text"]).shuffle(answers)
        questions.append({"text": entry["text"], "answers": answers})
    return Quiz(questions)
