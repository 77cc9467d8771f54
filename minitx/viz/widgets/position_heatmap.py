"""The table of positions, its waves, and how alike its rows are."""

from jaxtyping import Float
from torch import Tensor

from minitx.errors import InputError
from minitx.viz.widgets.base import Widget, check_size, pack

MAX_SIZE = 256


class PositionHeatmap(Widget):
    """Sinusoidal positions of up to 256 by 256, and beside them any `learned` table."""

    _module = "position_heatmap"

    def __init__(
        self,
        length: int = 32,
        d_model: int = 64,
        base: float = 10_000.0,
        *,
        learned: Float[Tensor, "length d_model"] | None = None,
    ) -> None:
        if learned is not None and learned.dim() != 2:
            raise InputError(f"learned must be [length, d_model], not {list(learned.shape)}")
        for rows, columns in [(length, d_model), *([] if learned is None else [learned.shape])]:
            check_size("the length", rows, MAX_SIZE, least=2)
            check_size("the width", columns, MAX_SIZE, least=2)
        check_size("the base", base, 1_000_000)
        table = None if learned is None else pack(learned)
        super().__init__({"length": length, "width": d_model, "base": base, "learned": table})
