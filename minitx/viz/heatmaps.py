"""Static heatmaps for papers and print, drawn by seaborn on matplotlib axes."""

from collections.abc import Sequence
from typing import Any

from jaxtyping import Float
from matplotlib.axes import Axes
from torch import Tensor

from minitx.errors import InputError
from minitx.messages import tr

MAX_TOKENS = 200


def plot_attention(
    weights: Float[Tensor, "query key"],
    queries: Sequence[str],
    keys: Sequence[str],
    ax: Axes | None = None,
    *,
    legend: bool = True,
) -> Axes:
    """One head's attention weights, up to 200 tokens a side. Save it with ``.figure.savefig``."""
    if list(weights.shape) != [len(queries), len(keys)]:
        raise InputError(
            tr(
                "these queries and keys need weights of shape {wanted}, not {given}; "
                "pick one sentence and one head, as in weights[0, 2]",
                wanted=[len(queries), len(keys)],
                given=list(weights.shape),
            )
        )
    if max(weights.shape) > MAX_TOKENS:
        raise InputError(
            tr(
                "at most {most} tokens can be labelled, not {count}",
                most=MAX_TOKENS,
                count=max(weights.shape),
            )
        )
    ax = _heatmap(weights, ax, "weight", cmap="viridis", vmin=0, vmax=1, square=True, cbar=legend)
    # A tick for every token, and no mathtext, or "$x$" would turn into a formula.
    ax.set_yticks([i + 0.5 for i in range(len(queries))], queries, rotation=0, parse_math=False)
    ax.set_xticks([i + 0.5 for i in range(len(keys))], keys, rotation=90, parse_math=False)
    ax.set(ylabel="query", xlabel="key")
    return ax


def plot_positions(table: Float[Tensor, "length d_model"], ax: Axes | None = None) -> Axes:
    """A positional encoding, with blue below zero and red above."""
    if table.dim() != 2:
        raise InputError(
            tr(
                "{name} must have the shape {wanted}, not {given}",
                name="table",
                wanted="[length, d_model]",
                given=list(table.shape),
            )
        )
    limit = table.abs().max().item()
    rows, columns = (max(1, size // 8) for size in table.shape)
    ticks = {"yticklabels": rows, "xticklabels": columns}
    ax = _heatmap(table, ax, "entry", cmap="RdBu_r", vmin=-limit, vmax=limit, **ticks)
    ax.tick_params(rotation=0)
    ax.set(ylabel="position", xlabel="dimension")
    return ax


def _heatmap(values: Float[Tensor, "row column"], ax: Axes | None, name: str, **style: Any) -> Axes:
    # Imported here, since they take a second that most chapters need not spend.
    import seaborn
    from matplotlib import pyplot

    ax = ax or pyplot.figure(layout="constrained").add_subplot()
    numbers = values.detach().cpu().float().numpy()
    if style.get("cbar", True):  # an inset keeps the picture's height when cells are square
        style |= {"cbar_ax": ax.inset_axes((1.04, 0, 0.04, 1)), "cbar_kws": {"label": name}}
    return seaborn.heatmap(numbers, ax=ax, rasterized=True, **style)
