"""Change the input, and see what changes. Each test returns its evidence, or nothing."""

import torch
from torch import Tensor

from minitx.probes.diagnosis import gradients
from minitx.probes.diagnosis.patient import Logits, Patient

# In units of the model's own rounding. A change between the two raises neither kind of alarm.
_NO_EFFECT, _REAL_EFFECT = 4, 100


def _gap(a: Logits, b: Logits) -> float:
    return (a - b).abs().max().item()


def randomness(patient: Patient) -> str | None:
    first, *others = (patient.logits(patient.source, patient.target) for _ in range(4))
    gap = max(_gap(first, other) for other in others)
    if gap <= 1e-5 * first.abs().max():  # some GPU kernels add in no fixed order
        return None
    strays = gradients.unregistered(patient)
    return f"equal calls gave logits up to {gap:.2g} apart" + (f"; {strays}" if strays else "")


def future(patient: Patient) -> str | None:
    limit, source, target = _REAL_EFFECT * patient.rounding, patient.source, patient.target
    before = patient.logits(source, target)
    for position in range(1, target.shape[1]):
        changed = target.clone()
        changed[:, position] = patient.other_than(target)[:, position]
        gaps = (patient.logits(source, changed) - before)[:, :position].abs().amax(dim=(0, 2))
        if gaps.max() > limit:
            return (
                f"changing target token {position} moved the logits at position "
                f"{int(gaps.argmax())} by {gaps.max():.2g}"
            )
    return None


def batch(patient: Patient) -> str | None:
    limit, source, target = _REAL_EFFECT * patient.rounding, patient.source, patient.target
    together = patient.logits(source, target)
    for row in range(len(source)):
        gap = _gap(patient.logits(source[[row]], target[[row]]), together[[row]])
        if gap > limit:
            return (
                f"the logits of a sentence alone, and as row {row} of a batch, are {gap:.2g} apart"
            )
    return None


def source(patient: Patient) -> str | None:
    limit, before = _NO_EFFECT * patient.rounding, patient.logits(patient.source, patient.target)
    if any(_gap(patient.logits(patient.draw()[0], patient.target), before) > limit for _ in "ab"):
        return None
    idle = gradients.missing(patient)
    return "a different source gave the same logits" + (f"; {idle}" if idle else "")


def padding(patient: Patient) -> str | None:
    limit = _REAL_EFFECT * patient.rounding
    sides = {"source": (patient.padded(patient.source), patient.target)}
    if not future(patient):  # a decoder that sees the future sees the padding there too
        sides["target"] = patient.source, patient.padded(patient.target)
    for side, ids in sides.items():
        together = patient.logits(*ids)
        for row in range(len(together)):
            alone = patient.logits(*(_unpadded(part[row], patient.pad_id) for part in ids))
            gap = _gap(alone, together[[row], : alone.shape[1]])
            if gap > limit:
                return (
                    f"padding the {side}s of a batch moved the logits of real tokens by {gap:.2g}"
                )
    return None


def _unpadded(ids: Tensor, pad_id: int) -> Tensor:
    return ids[ids != pad_id][None]


def order(patient: Patient) -> str | None:
    limit, moved = _NO_EFFECT * patient.rounding, dict.fromkeys(("source", "target"), 0.0)
    for _ in range(3):
        source, target = patient.draw()
        before = patient.logits(source, target)
        shuffled = torch.cat([target[:, :-1].roll(1, dims=1), target[:, -1:]], dim=1)
        gaps = {
            "source": _gap(patient.logits(source.flip(1), target), before),
            "target": _gap(patient.logits(source, shuffled)[:, -1:], before[:, -1:]),
        }
        moved = {side: max(moved[side], gaps[side]) for side in moved}
    if moved["source"] <= limit:
        return "the source read backwards gave the same logits"
    if moved["target"] <= limit and not future(patient):  # an inverted mask hides the past
        return "reordering the earlier target tokens left the logits of the last one the same"
    return None
