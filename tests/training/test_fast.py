import math

import pytest
import torch

import minitx
from minitx import Config, Transformer, exercises
from minitx.data import collate
from minitx.fast import loss as fast
from minitx.fast.fused_loss import fused_loss
from minitx.fast.support import obstacle
from minitx.nn import FeedForward, LayerNorm, LearnedPositions, Parts
from minitx.training import Plan, Trainer, orthogonalise
from minitx.training.muon import Muon
from minitx.training.optimizers import make_optimizers

EXAMPLES = [([4, 5, 6, 7], [9, 10, 11, 12, 13, 4]), ([8], [9, 10]), ([7, 5], [12])]
LEARNED = Parts(positions=lambda config: LearnedPositions(9, config.d_model))
OTHER_SETTINGS = Parts(
    feed_forward=lambda c: FeedForward(c.d_model, c.d_ff, 0.0, torch.nn.functional.gelu),
    norm=lambda c: LayerNorm(c.d_model, eps=0.1),
)
MODELS = {
    "pre": lambda: Transformer(Config(14, 12, 2, 2, 3, 20, 0.0)),
    "post": lambda: Transformer(Config(14, 12, 2, 2, 3, 20, 0.0, "post")),
    "a vanishing dropout": lambda: Transformer(
        Config(14, 12, 2, 2, 2, 20, 1e-9, "pre", 1e-9, 1e-9)
    ),
    "learned positions": lambda: Transformer(Config(14, 12, 2, 1, 1, 20, 0.0), LEARNED),
    "GELU and a large eps": lambda: Transformer(Config(14, 12, 2, 1, 1, 20, 0.0), OTHER_SETTINGS),
}


def keeping_padding(layout, padded):
    layout._padded = padded
    return layout


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("smoothing", [0.0, 0.2])
@pytest.mark.parametrize("padded", [False, True])
def test_the_fast_loss_and_its_gradients_equal_the_readable_ones(
    name, smoothing, padded, monkeypatch
):
    # The layout of a run in 16 bits, but exact enough to compare.
    layout = fast.Layout
    monkeypatch.setattr(fast, "Layout", lambda real: keeping_padding(layout(real), padded))
    model, batch = MODELS[name](), collate(EXAMPLES)
    weights = list(model.parameters())
    for weight in weights:
        weight.data += 0.1 * torch.randn_like(weight)
    assert obstacle(model, "loss") == ""
    readable = minitx.sequence_loss(model(*batch[:2]), batch.labels, smoothing)
    fused = fast.fast_loss(model, batch, smoothing)
    torch.testing.assert_close(fused, readable)
    torch.testing.assert_close(*(torch.autograd.grad(3 * v, weights) for v in (fused, readable)))


@pytest.mark.parametrize("name", ["pre", "post"])
def test_in_bf16_the_fast_loss_differs_only_by_rounding(name):
    model, batch = MODELS[name](), collate(EXAMPLES)
    readable = minitx.sequence_loss(model(*batch[:2]), batch.labels)
    with torch.autocast("cpu", torch.bfloat16):
        fused = fast.fast_loss(model, batch, 0.0)
    assert fused.item() == pytest.approx(readable.item(), rel=0.01)
    gradients = (torch.autograd.grad(loss, list(model.parameters())) for loss in (fused, readable))
    found, wanted = (torch.cat([part.flatten() for part in parts]) for parts in gradients)
    assert (found - wanted).norm() < 0.1 * wanted.norm()


def test_the_fused_loss_equals_torchs_over_several_chunks():
    x, table = torch.randn(601, 8, requires_grad=True), torch.randn(30, 8, requires_grad=True)
    labels = torch.randint(30, (601,))
    theirs = torch.nn.functional.cross_entropy(x @ table.T, labels, label_smoothing=0.1)
    ours = fused_loss(x, table, labels, 0.1)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(v, [x, table]) for v in (ours, theirs)))


def test_the_fused_loss_survives_probabilities_that_underflow():
    x, table = torch.tensor([[300.0]]), torch.tensor([[-1.0], [1.0]])
    assert fused_loss(x, table, torch.tensor([0]), 0.0) == 600


@pytest.mark.parametrize("p", [0.1, 0.75])
def test_fast_dropout_drops_its_share_in_every_column_and_keeps_the_mean(p):
    dropped = fast._dropout(torch.ones(20_001, 4), p)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - p)])
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([p] * 4, abs=0.012)


@pytest.mark.parametrize("kind", ["dropout", "attention_dropout", "feed_forward_dropout"])
def test_each_kind_of_dropout_reaches_the_fast_path(kind):
    model = Transformer(Config(14, 12, 2, 1, 1, 20, **{"dropout": 0.0} | {kind: 0.5}))
    assert fast.fast_loss(model, collate(EXAMPLES), 0) != fast.fast_loss(
        model, collate(EXAMPLES), 0
    )


def test_dropout_that_is_switched_off_is_off_in_the_fast_path_too():
    model, batch = Transformer(Config(14, 12, 2, 1, 1, 20, 0.5, "pre", 0.5, 0.5)), collate(EXAMPLES)
    readable = minitx.sequence_loss(model.eval()(*batch[:2]), batch.labels)
    torch.testing.assert_close(fast.fast_loss(model, batch, 0), readable)


def test_a_learners_part_runs_even_if_the_plan_is_fast():
    model = MODELS["pre"]()
    with (
        exercises.use("sequence_loss", lambda logits, *_: 7 + 0 * logits.sum()),
        pytest.warns(UserWarning, match="sequence_loss has been replaced"),
    ):
        (step,) = Trainer(model, EXAMPLES, Plan(steps=1, fast=True)).run()
    assert step.loss == 7
    assert obstacle(model, "loss") == ""


@pytest.mark.parametrize("shape", [(2, 5, 9), (2, 9, 5)])
def test_orthogonalising_keeps_the_directions_and_applies_the_polynomial(shape):
    matrices = torch.randn(shape)
    left, values, right = torch.linalg.svd(matrices, full_matrices=False)
    values = values / values.norm(dim=1, keepdim=True)
    for _ in range(3):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    wanted = left @ values.diag_embed() @ right
    torch.testing.assert_close(orthogonalise(matrices), wanted, atol=1e-4, rtol=0)


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="torch has had Muon since 2.9")
def test_muon_steps_as_torchs_does():
    mine, theirs = (torch.nn.Parameter(torch.ones(6, 10)) for _ in range(2))
    ours = Muon([mine], weight_decay=0.1, dtype=torch.float32)
    ours.param_groups[0]["lr"] = 0.1
    peer = torch.optim.Muon(
        [theirs], 0.1, 0.1, momentum=0.9, ns_steps=3, adjust_lr_fn="match_rms_adamw"
    )
    for gradient in torch.randn(3, 6, 10):
        mine.grad, theirs.grad = gradient.clone(), gradient.clone()
        ours.step()
        peer.step()
    assert (mine - theirs).norm() < 0.04 * (theirs - 0.99**3).norm()  # torch's works in bf16


def test_muon_gets_the_layers_matrices_and_adam_the_rest():
    model = MODELS["pre"]()
    adam, muon = (
        o.param_groups[0]["params"] for o in make_optimizers(model, Plan(steps=1, optimizer="muon"))
    )
    assert len(muon) == 2 * 6 + 3 * 10
    assert [p.shape for p in adam if p.dim() == 2] == [(14, 12)]
    assert sum(math.prod(p.shape) for p in adam + muon) == sum(
        p.numel() for p in model.parameters()
    )
