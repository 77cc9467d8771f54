"""The verdict on a solution."""

import html
from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Report:
    """Whether a solution `passed`, and a `message` that says why not."""

    passed: bool
    message: str
    attempted: bool = True

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.message

    def _repr_html_(self) -> str:
        colour = "#14996f" if self.passed else "#d9730d" if self.attempted else "#808a99"
        verdict, _, rest = html.escape(self.message).partition("\n")
        plain = "white-space: pre-wrap; overflow-wrap: anywhere; font: 0.92em/1.4 monospace"
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="border-left: 5px solid {colour}; '
            f'padding: 0.3em 0.8em"><b>{verdict}</b><div style="{plain}">{rest}</div></div>'
        )
