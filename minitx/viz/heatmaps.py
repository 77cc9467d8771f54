"""Still heatmaps for papers and print, drawn by seaborn on matplotlib axes."""

from collections.abc import Sequence
from typing import Any

from jaxtyping import Float
from matplotlib.axes import Axes
from torch import Tensor

from minitx.errors import InputError

MAX_TOKENS = 200


def plot_attention(
    weights: Float[Tensor, "query key"],
    queries: Sequence[str],
    keys: Sequence[str],
    ax: Axes | None = None,
    *,
    legend: bool = True,
) -> Axes:
    """One head's weights, with up to 200 tokens a side. Save it with ``.figure.savefig``."""
    if list(weights.shape) != [len(queries), len(keys)]:
        raise InputError(
            f"{len(queries)} queries and {len(keys)} keys need weights of that shape, not "
            f"{list(weights.shape)}; pick one sentence and one head, as in weights[0, 2]"
        )
    if max(weights.shape) > MAX_TOKENS:
        raise InputError(f"at most {MAX_TOKENS} tokens can be labelled, not {max(weights.shape)}")
    ax = _heatmap(weights, ax, "weight", cmap="viridis", vmin=0, vmax=1, square=True, cbar=legend)
    # A tick for every token, and no mathtext, or "$x$" would turn into a formula.
    ax.set_yticks([i + 0.5 for i in range(len(queries))], queries, rotation=0, parse_math=False)
    ax.set_xticks([i + 0.5 for i in range(len(keys))], keys, rotation=90, parse_math=False)
    ax.set(ylabel="query", xlabel="key")
    return ax


def plot_positions(table: Float[Tensor, "length d_model"], ax: Axes | None = None) -> Axes:
    """A table of positions, with blue below zero and red above."""
    if table.dim() != 2:
        raise InputError(f"the table must be [length, d_model], not {list(table.shape)}")
    reach = table.abs().max().item()
    rows, columns = (max(1, size // 8) for size in table.shape)
    ticks = {"yticklabels": rows, "xticklabels": columns}
    ax = _heatmap(table, ax, "value", cmap="RdBu_r", vmin=-reach, vmax=reach, **ticks)
    ax.tick_params(rotation=0)
    ax.set(ylabel="position", xlabel="column")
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
