"""What a run leaves beside its model: a row for each step, and a plot of them."""

import io
import re
from pathlib import Path

import numpy

from minitx.files import write_atomically
from minitx.training.loop import Step

LOG, PLOT = "training-log.csv", "training-loss.png"
_HEADER = "step,seconds,loss,rate,tokens\n"
_ROW = re.compile(r"^(\d+)(,[-+.\deE]+){4}\n", re.MULTILINE)  # a crash may leave half of one


def begin_log(folder: Path, steps: int) -> None:
    """Keep the rows of the first `steps` steps. Later ones were lost with their weights."""
    path = folder / LOG
    old = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    rows = [row[0] for row in _ROW.finditer(old) if int(row[1]) <= steps]
    write_atomically(path, "".join([_HEADER, *rows]).encode())


def append_log(folder: Path, step: Step, seconds: float) -> None:
    """Add one step's row."""
    with (folder / LOG).open("a", encoding="utf-8") as file:
        file.write(f"{step.number},{seconds:.2f},{step.loss:.4f},{step.rate:.3e},{step.tokens}\n")


def plot_log(folder: Path, smoothed: bool) -> None:
    """Draw the loss and the learning rate from the log."""
    from matplotlib.figure import Figure  # here, so that importing minitx stays quick

    rows = [row[0] for row in _ROW.finditer((folder / LOG).read_text(encoding="utf-8"))]
    if not rows:  # the log was deleted before a finished run was resumed
        return
    step, _, loss, rate, _ = numpy.loadtxt(rows, delimiter=",", ndmin=2).T
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    window = max(1, len(step) // 50)
    smooth = numpy.convolve(loss, numpy.ones(window) / window, mode="valid")
    above.plot(step, loss, color="#2f7fd6", alpha=0.25, label="each step")
    label = f"mean over a window of {window}"
    above.plot(step[window - 1 :], smooth, color="#2f7fd6", label=label)
    above.set(ylabel="training loss, with label smoothing" if smoothed else "training loss")
    above.legend(frameon=False)
    below.plot(step, rate, color="#d9730d")
    below.set(xlabel="step", ylabel="learning rate")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    write_atomically(folder / PLOT, picture.getvalue())
