"""The shapes of a forward pass, step by step."""

import re
from dataclasses import asdict, replace

import torch

from minitx.nn.config import Config
from minitx.nn.transformer import Transformer
from minitx.probes.shapes import Shape, Trace, TraceStep, trace_shapes
from minitx.viz.widgets.base import Json, Widget, check_size

MAX_STEPS = 2000

# A pass at these sizes tells which axis is which, so the browser can put in any other sizes.
_PROBE = {"batch": 3, "source": 5, "target": 7, "heads": 11, "d_head": 13, "d_ff": 17, "vocab": 19}
_PROBE["d_model"] = _PROBE["heads"] * _PROBE["d_head"]

# By the end of a module's path, or by the calling function and the operation.
_WORDS = {
    "embedding": "Look up each token's row",
    "positions": "Add the positions",
    "norm": "Normalise each vector",
    "query": "Project to queries",
    "key": "Project to keys",
    "value": "Project to values",
    "split_heads reshape": "Split: cut the width into heads",
    "split_heads transpose": "Transpose: heads first",
    "scaled_dot_product_attention div": "Scale the queries by 1 / √d_head",
    "scaled_dot_product_attention transpose": "Transpose the keys",
    "scaled_dot_product_attention matmul": "Score each query against each key",
    "scaled_dot_product_attention masked_fill": "Hide the masked keys",
    "scaled_dot_product_attention softmax": "Softmax over the keys",
    "merge_heads transpose": "Transpose: tokens first",
    "merge_heads reshape": "Merge: join the heads",
    "output": "Project the joined heads",
    "forward add": "Add to the residual stream",
    "widen": "Widen",
    "forward relu": "Keep the positive part",
    "narrow": "Narrow",
    "logits matmul": "Score each token against the embedding table",
}
_SUBLAYERS = {"self": "self-attention", "cross": "cross-attention", "feed": "feed-forward"}


class DimensionFlow(Widget):
    """A Transformer's `Config`, with its sizes as controls; or any `Trace` of up to 2,000 steps."""

    _module = "dimension_flow"

    def __init__(
        self, subject: Config | Trace, *, batch: int = 2, source: int = 9, target: int = 7
    ) -> None:
        if isinstance(subject, Trace):
            check_size("the number of steps", len(subject.steps), MAX_STEPS, least=0)
            steps = [_step(step, _plain_title(step), {}) for step in subject.steps]
            error = subject.error and f"{type(subject.error).__name__}: {subject.error}"
            super().__init__({"stages": [{"name": "", "steps": steps}], "error": error})
            return
        if not isinstance(subject, Config):
            raise TypeError(
                f"pass a Config or the result of trace_shapes, not a {type(subject).__name__}"
            )
        sizes = {"batch": batch, "source": source, "target": target}
        for name, size in sizes.items():
            check_size(name, size, 1_000_000)
        sizes |= {"d_model": subject.d_model, "heads": subject.n_heads}
        sizes |= {"d_ff": subject.d_ff, "vocab": subject.vocab_size}
        super().__init__({"stages": _stages(subject), "sizes": sizes})


def _stages(config: Config) -> list[Json]:
    """Trace one layer of each stack, and group the steps that carry the activations."""
    small = Config(_PROBE["vocab"], _PROBE["d_model"], _PROBE["heads"], 1, 1, _PROBE["d_ff"])
    ids = [torch.ones(_PROBE["batch"], _PROBE[s], dtype=torch.long) for s in ("source", "target")]
    with torch.random.fork_rng(devices=[]):
        trace = trace_shapes(Transformer(replace(small, norm=config.norm)), *ids)
    if trace.error:
        raise trace.error
    axes = {size: name for name, size in _PROBE.items()}
    stages: list[Json] = []
    previous = ""
    for step in trace.steps:
        name = f"{step.caller} {step.operation}" if step.caller else step.module.split(".")[-1]
        if name not in _WORDS or step.operation == "Identity":
            continue
        mixing = step.operation == "matmul" and previous == "softmax"
        stage, repeats = _stage_of(step, config)
        if not stages or stages[-1]["name"] != stage:
            stages.append({"name": stage, "repeats": repeats, "steps": []})
        stages[-1]["steps"].append(_step(step, "Mix the values" if mixing else _WORDS[name], axes))
        previous = step.operation
    # The projection to logits reads the table through a transpose, which was left out above.
    stages[-1]["steps"][-1]["parameters"] = stages[0]["steps"][0]["parameters"]
    return stages


def _stage_of(step: TraceStep, config: Config) -> tuple[str, int]:
    if match := re.match(r"(encoder|decoder)\.layers\.0\.([a-z]+)_", step.module):
        stack, sublayer = match.groups()
        return f"{stack.title()} {_SUBLAYERS[sublayer]}", asdict(config)[f"n_{stack}_layers"]
    if step.module in ("embedding", "positions"):
        return f"{'Source' if _PROBE['source'] in step.outputs[0] else 'Target'} embedding", 1
    return "Memory" if step.module == "encoder.norm" else "Logits", 1


def _plain_title(step: TraceStep) -> str:
    return f"{step.module}: {step.operation}" if step.module else step.operation


def _step(step: TraceStep, title: str, axes: dict[int, str]) -> Json:
    def named(shape: Shape) -> list[int | str]:
        return [axes.get(size, size) for size in shape]

    return {
        "title": title,
        "operation": step.operation,
        "inputs": [named(shape) for shape in step.inputs],
        "outputs": [named(shape) for shape in step.outputs],
        "parameters": {name: named(shape) for name, shape in step.parameters.items()},
        "bytes": step.output_bytes,
        "view": step.view,
    }
