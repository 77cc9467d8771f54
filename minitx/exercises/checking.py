"""`exercises.check`."""

from dataclasses import replace
from typing import Any

from minitx.exercises import keeping
from minitx.exercises.catalogue import find
from minitx.exercises.judging import judge
from minitx.exercises.report import Report


def check(name: str, solution: Any, *, keep: bool = True) -> Report:
    """Judge a function or class by its behaviour. It never raises for a fault in the solution.

    A solution that was written in a notebook and passes is saved in the folder ``my_parts``,
    unless `keep` is false.
    """
    exercise = find(name)
    report = judge(exercise, solution)
    if report.passed and keep and (remark := keeping.keep(exercise, solution)):
        return replace(report, message=f"{report.message}\n{remark}")
    return report
