"""The shipped translator, as the files that `viz.Playground` runs in the page."""

from typing import Any

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from minitx import Translator
from minitx.deploy.graphs import to_graph
from minitx.nn import MultiHeadAttention


class _Watched(nn.Module):
    """The readable model, which also gives all that the explorer draws.

    It has no cache: one graph for both jobs keeps the download small, and a sentence is short.
    """

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model
        self.attentions = {
            name: m for name, m in model.named_modules() if isinstance(m, MultiHeadAttention)
        }
        parts = "query", "key", "weights"
        self.outputs = [
            "logits",
            "log_probs",
            *(f"{name}/{part}" for name in self.attentions for part in parts),
        ]

    def forward(
        self,
        source: Int[Tensor, "1 source"],
        target: Int[Tensor, "1 target"],
        gates: Float[Tensor, "attentions heads"],  # 0 ablates a head
    ) -> list[Tensor]:
        seen: list[Tensor] = []

        def keep(_: nn.Module, given: Any, result: Any) -> tuple[Tensor, Tensor]:
            gate = gates[len(seen) // 3, :, None, None]
            seen.extend([given[0], given[1], result[1]])
            return result[0] * gate, result[1]

        hooks = [m.attend.register_forward_hook(keep) for m in self.attentions.values()]
        logits = self.model(source, target)[0]
        for hook in hooks:
            hook.remove()
        return [logits[-1], logits.log_softmax(dim=-1), *seen]


def translator_files() -> dict[str, bytes]:
    """The tokenizer, and a graph that holds the weights."""
    translator = Translator.load()
    model = _Watched(translator.model.cpu())
    gates = torch.ones(len(model.attentions), translator.model.config.n_heads)
    examples = torch.ones(1, 5, dtype=torch.long), torch.ones(1, 3, dtype=torch.long), gates
    inputs: dict[str, dict[int, str]] = {name: {1: name} for name in ("source", "target")} | {
        "gates": {}
    }
    return {
        "tokenizer.json": translator.tokenizer.to_json().encode(),
        "translator.onnx": to_graph(model, examples, inputs, model.outputs).SerializeToString(),
    }
