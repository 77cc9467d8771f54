"""A loss curve that grows while the model trains."""

import math
import time

from IPython.display import DisplayHandle

from minitx.training.loop import Step, Trainer
from minitx.viz.widgets.base import Json, Widget

_MAX_POINTS = 1000
_SECONDS_BETWEEN_DRAWS = 0.25


class LossCurve(Widget):
    """The steps so far. A long run is thinned out to 1,000 points."""

    _module = "loss_curve"

    def __init__(self, steps: list[Step], progress: float = 1.0) -> None:
        super().__init__(_curve(steps, progress))


def live_loss(trainer: Trainer) -> list[Step]:
    """Run `trainer` to its end under a growing loss curve, and return its steps."""
    steps: list[Step] = []
    curve, handle, drawn = LossCurve(steps, 0.0), DisplayHandle(), -math.inf
    handle.display(curve)
    try:
        for step in trainer.run():
            steps.append(step)
            if time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWS:
                curve.data, drawn = _curve(steps, trainer.progress), time.monotonic()
    finally:
        curve.data = _curve(steps, trainer.progress)
        handle.update(curve)  # so that the copy stored in the notebook has the whole curve
    return steps


def _curve(steps: list[Step], progress: float) -> Json:
    kept = steps[:: -(len(steps) // _MAX_POINTS + 1)][::-1]  # from the end, to keep the latest
    points = [[step.number, round(step.loss, 4), float(f"{step.rate:.4g}")] for step in kept]
    return {"points": points, "progress": progress}
