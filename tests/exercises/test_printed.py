"""The stubs and solutions as the chapters print them."""

import math
from functools import partial

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

import minitx
from minitx import exercises
from minitx.exercises.catalogue import EXERCISES
from tests.exercises.slips import assert_slip_is_named
from tests.notebooks import cells, imports, solutions, solved


def chapter_of(name):
    return EXERCISES[name].chapter_key


@pytest.mark.parametrize("name", EXERCISES)
def test_the_printed_solution_passes(name):
    report = exercises.check(name, solved(chapter_of(name))[name])
    assert report.passed, report.message


@pytest.mark.parametrize("name", EXERCISES)
def test_the_stub_is_not_attempted(name):
    chapter, namespace = chapter_of(name), {}
    (stub,) = [c for c in cells(chapter, "code") if c.endswith(f'check("{name}", {name})')]
    exec(f"{imports(chapter)}\n{stub}", namespace)
    report = exercises.check(name, namespace[name])
    assert not report.passed
    assert "not attempted" in report.message


ATTENTION = "scaled_dot_product_attention"
# Each is written into a printed solution: (exercise, right, wrong, mistake or words to expect).
SLIPS = [
    ("pad", "row + [PAD] * (width - len(row))", "[PAD] * (width - len(row)) + row", "left"),
    ("collate", "[*en, EOS]", "[SOS, *en]", "unshifted"),
    ("TokenEmbedding", " * math.sqrt(self.weight.shape[1])", "", "unscaled"),
    ("sinusoidal_positions", "-2 * (column // 2)", "-4 * (column // 2)", "doubled"),
    ("sinusoidal_positions", "torch.arange(length)", "torch.arange(1, length + 1)", "from_one"),
    ("SinusoidalPositions", "[start:]", "[:seq]", "start"),
    ("softmax", "scores - scores.amax(dim=-1, keepdim=True)", "scores", "overflow"),
    (ATTENTION, " / math.sqrt(query.shape[-1])", "", "unscaled"),
    (ATTENTION, "math.sqrt(query.shape[-1])", "query.shape[-1]", "no_root"),
    (ATTENTION, "softmax(dim=-1)", "softmax(dim=-2)", "axis"),
    (ATTENTION, "mask is not None", "False", "no_mask"),
    (ATTENTION, "weights @ value, weights", "weights, weights @ value", "order"),
    ("padding_mask", "!= pad_id", "!= 0", "pad_id"),
    ("padding_mask", "[:, None, None, :]", "[:, None, :, None]", "queries"),
    ("causal_mask", "<=", ">", "inverted"),
    ("causal_mask", "<=", "<", "not_itself"),
    ("causal_mask", "n_keys - n_queries, n_keys", "n_queries", "top_left"),
    (
        "split_heads",
        "seq, n_heads, d_model // n_heads).transpose(1, 2)",
        "n_heads, seq, -1)",
        "view",
    ),
    ("merge_heads", ".transpose(1, 2)", "", "view"),
    ("MultiHeadAttention", "self.value(memory)", "self.key(memory)", "key_twice"),
    ("MultiHeadAttention", "value, mask)", "value)", "no_mask"),
    ("FeedForward", ".relu()", "", "linear"),
    (
        "FeedForward",
        "self.dropout(self.widen",
        "nn.functional.dropout(self.widen",
        "Two equal calls",
    ),
    ("layer_norm", "centred.square().mean(", "x.var(", "unbiased"),
    ("layer_norm", "(variance + eps).sqrt()", "(variance.sqrt() + eps)", "outside"),
    ("layer_norm", "centred = x - x.mean(", "centred = x\n    x -= x.mean(", "in place"),
    ("Residual", 'self.config.norm == "pre"', "True", "always_pre"),
    ("Residual", "return x + self", "return self.norm(x) + self", "stream"),
    ("EncoderLayer", "self_attention(y,", "self_attention(x,", "outer"),
    ("EncoderLayer", "mask=mask", "mask", "A mask is given"),
    ("EncoderLayer", "self.feed_forward)", "self.feed_forward(x))", "where a function is wanted"),
    ("MultiHeadAttention", "self.value(memory)", "self.value(x)", "as many values as keys"),
    (ATTENTION, "mask is not None", "mask", "whether it is None"),
    ("merge_heads", "reshape", "view", "view cannot join"),
    ("layer_norm", ", keepdim=True", "", "lost its axis"),
    ("softmax", "amax", "mean", "mean"),
    ("softmax", ", keepdim=True", "", "top_axis"),
    ("Encoder", "self.norm(x)", "x", "no_norm"),
    ("DecoderLayer", "y, memory, source_mask", "y, memory", "no_source_mask"),
    ("DecoderLayer", "self_attention(y,", "self_attention(x,", "outer in step 0"),
    ("DecoderLayer", "self.cross_residual(", "self.self_residual(", "one_residual in step 1"),
    ("DecoderLayer", "x = self.cross_residual(", "x = x + self.cross_residual(", "twice in step 1"),
    ("sequence_loss", "log_softmax(dim=-1)", "softmax(dim=-1).log()", "underflow"),
    ("beam_search", "5 + len", "4 + len", "length_under"),
    ("beam_search", "5 + len", "6 + len", "length_over"),
    ("beam_search", "log_softmax", "softmax", "probabilities"),
    ("Cache", "value[rows]", "value", "keys_only"),
    ("sees_future", "torch.where(target[:, t] == 4, 5, 4)", "4", "same"),
    ("Transformer", "x = self.dropout(", "x = (", "no_dropout"),
    ("Decoder", "in self.layers", "in self.layers[:-1]", "short"),
    ("count_parameters", "2 * attention", "attention", "no_cross"),
    ("Transformer", " & causal", "", "no_causal"),
    ("Transformer", "logits(x)", "logits(x).softmax(-1)", "softmax"),
    ("sequence_loss", "logits.log_softmax", "logits.softmax(-1).log_softmax", "softmax"),
    ("sequence_loss", "real.sum().clamp(min=1)", "real.numel()", "count"),
    ("noam_rate", "min(", "max(", "max"),
    ("clip_gradients", "length > max_norm", "True", "always"),
    ("greedy_decode", "* len(source))", "* len(source)).float()", "It raised"),
    ("greedy_decode", ".all()", ".any()", "any"),
    ("greedy_decode", "[:, -1]", "[:, 0]", "first_position"),
    ("Cache", "key[rows], value[rows]", "key[: len(rows)], value[: len(rows)]", "unordered"),
    ("beam_search", "total / (", "total * (", "sign"),
    ("beam_search", "while alive:", "while alive and not finished:", "first_finished"),
    (
        "beam_search",
        "while alive:",
        "while alive and len(finished) < beam_size:",
        "enough_finished",
    ),
    (
        "SinusoidalPositions",
        "start + seq, d_model)[start:]",
        "50, d_model)[start : start + seq]",
        "fixed",
    ),
    ("EncoderLayer", "(y, mask=mask)", "(y, y, y, mask)", "as torch's nn.MultiheadAttention"),
    ("EncoderLayer", "(y, mask=mask)", "(y, y, y)", "as torch's nn.MultiheadAttention"),
    ("EncoderLayer", "mask=mask", "attn_mask=mask", "as torch's nn.MultiheadAttention"),
    (
        "DecoderLayer",
        "y, memory, source_mask",
        "y, memory, memory, source_mask",
        "as torch's nn.Multi",
    ),
    (ATTENTION, "scores.softmax(dim=-1)", "torch.nn.functional.softmax(scores)", "given no dim"),
    (
        "sequence_loss",
        "logits.log_softmax(dim=-1)",
        "torch.nn.functional.log_softmax(logits)",
        "given no dim",
    ),
    ("Transformer", "self.embedding(source)", "self.embedding(source) * 8**0.5", "rescaled_source"),
    ("Transformer", "self.embedding(target)", "self.embedding(target) * 8**0.5", "rescaled_target"),
    ("TokenEmbedding", "[ids] *", "[ids] * self.weight.shape[1] ** 0.5 *", "scaled twice"),
    ("softmax", "amax", "max", "pair of values and indices"),
    ("greedy_decode", "argmax", "max", "pair of values and indices"),
    ("quantise", "amax", "max", "pair of values and indices"),
    ("FeedForward", "self.widen(x).relu()", "nn.ReLU(self.widen(x))", "makes a module"),
    ("SwiGLU", "gate * gate.sigmoid()", "nn.SiLU(gate)", "makes a module"),
    (ATTENTION, "scores.softmax(dim=-1)", "torch.nn.Softmax(scores)", "makes a module"),
    ("MultiHeadAttention", "heads, _ =", "heads =", "so unpack it"),
    ("ngram_precision", "max(mine.total(), 1)", "len(written)", "words"),
    ("fill_batches", "<= max_tokens", "< max_tokens", "exact"),
    ("accumulate_gradients", "count / sum(counts)", "1 / len(batches)", "means"),
    ("lstm_step", "g.tanh()", "g.sigmoid()", "candidate"),
    ("gap_in_errors", "statistics.variance", "statistics.pvariance", "biased"),
    ("head_entropy", "log2", "log", "nats"),
    (
        "rollout",
        "(weights.mean(dim=0) + identity) / 2 @ flow",
        "flow @ (weights.mean(0) + identity) / 2",
        "order",
    ),
    ("sees_future", "model.eval()", "pass", "training"),
    ("without_gradient", " or not parameter.grad.any()", "", "no_zero"),
    ("merge_chunks", "log_sums.softmax(dim=0)", "log_sums / log_sums.sum(dim=0)", "logs"),
    ("merge_chunks", "log_sums.logsumexp", "log_sums.sum", "added"),
    ("hash_buckets", "torch.cat([along, -along], dim=-1)", "along.abs()", "absolute"),
    ("keep_top_k", "topk(k)", "topk(k - 1)", "fewer"),
    ("keep_top_k", "kept.sum(dim=-1, keepdim=True)", "kept.sum()", "whole"),
    ("keep_top_p", "cumsum(dim=-1) - ranked", "cumsum(dim=-1)", "short"),
    ("keep_top_p", ", descending=True", "", "ascending"),
    ("keep_top_p", "before < p", "before <= p", "long"),
    (
        "keep_top_p",
        "torch.zeros_like(probs).scatter(-1, order, ranked * (before < p))",
        "(ranked * (before < p)).gather(-1, order)",
        "gather",
    ),
    ("hash_buckets", "argmax", "max", "pair of values and indices"),
    ("mask_tokens", "(draws >= 0.9)", "draws >= 0.9", "in brackets"),
    ("distance_bucket", ").long()", ").floor()", ".long() converts"),
    ("rms_norm", "dim=-1, keepdim=True", "", "whole"),
    ("build_pair_input", " if second else []", "", "empty"),
    ("mask_tokens", "draws >= 0.9", "draws >= 0.8", "none_kept"),
    ("mask_tokens", "chosen & (draws >= 0.9)", "draws >= 0.9", "stray"),
    ("corrupt_spans", "cut and not in_span", "cut", "each"),
    ("corrupt_spans", "target.append(sentinel)", "pass", "bare"),
    ("distance_bucket", "max=n_buckets - 1", "max=n_buckets", "last"),
    ("distance_bucket", ").long()", ").round().long()", "rounded"),
    ("to_patches", ".permute(0, 2, 4, 1, 3, 5)", "", "reshape"),
    ("contrastive_loss", "dim=0", "dim=1", "rows"),
    ("nearest_code", ".square()", ".abs()", "absolute"),
    ("mean_pool", "real.sum(dim=1, keepdim=True)", "x.shape[1]", "length"),
    ("align_labels", "word is None", "not word", "falsy"),
    ("align_labels", " or word == before", "", "every"),
    ("fgm_perturbation", "dim=(1, 2)", "dim=-1", "token"),
    ("soft_loss", " * temperature**2", "", "unscaled"),
    ("soft_loss", "student / temperature", "student", "one_side"),
    ("matching_loss", "[real]", "", "padding"),
    ("quantise", ".round()", "", "cut"),
    ("quantise", ".abs()", "", "signed"),
    ("next_batch", "enumerate(settings)", "enumerate(settings[:size])", "early"),
    ("rotate", "start, start + seq", "seq", "start"),
    ("rotate", "a * cos - b * sin", "a * cos + b * sin", "sign"),
    ("rms_norm", ".mean(", ".sum(", "sum"),
    ("SwiGLU", "gate * gate.sigmoid()", "gate.sigmoid()", "sigmoid"),
    ("share_heads", "// (n_heads // x.shape[1])", "% x.shape[1]", "tiled"),
]


@pytest.mark.parametrize(("name", "right", "wrong", "cause"), SLIPS)
def test_a_slip_in_real_code_gets_the_right_diagnosis(name, right, wrong, cause):
    assert_slip_is_named(name, right, wrong, EXERCISES[name].mistakes.get(cause, cause))


def test_a_chance_agreement_is_offered_only_as_a_guess():
    namespace = dict(solved("10"))
    code = solutions("10")["sequence_loss"].replace(".squeeze(-1)", "")
    exec(code.replace("losses[real].sum()", "(losses * real).sum()"), namespace)
    report = exercises.check("sequence_loss", namespace["sequence_loss"])
    assert not report.passed
    assert "Likely mistake" not in report.message


def test_a_leak_may_be_sought_by_comparing_beginnings():
    def sees_future(model, source, target):
        whole = model.eval()(source, target)
        parts = [model(source, target[:, :n]) for n in range(1, target.shape[1])]
        return any(not p.allclose(whole[:, : p.shape[1]], atol=1e-4) for p in parts)

    assert exercises.check("sees_future", sees_future).passed


def test_accumulating_with_one_backward_is_refused():
    def accumulate_gradients(model, batches):
        counts = [(labels != minitx.PAD).sum() for *_, labels in batches]
        losses = [minitx.sequence_loss(model(s, t), labels) for s, t, labels in batches]
        model.zero_grad()
        (torch.stack(losses) @ torch.stack(counts).float() / sum(counts)).backward()

    report = exercises.check("accumulate_gradients", accumulate_gradients, keep=False)
    assert not report and "no memory is saved" in report.message


@pytest.mark.parametrize("name", EXERCISES)
def test_the_packages_own_answer_does_not_pass(name):
    own = EXERCISES[name].reference
    disguised = type("Mine", (own,), {}) if isinstance(own, type) else lambda *given: own(*given)
    report = exercises.check(name, disguised)
    assert not report.passed
    assert f"the package's own {name}" in report.message


@pytest.mark.parametrize(
    ("name", "solution", "words"),
    [
        ("softmax", partial(torch.softmax, dim=-1), "torch's softmax"),
        ("softmax", lambda s: nn.Softmax(-1)(s), "torch's softmax"),
        ("softmax", lambda s: torch.ops.aten.softmax.int(s, -1), "torch's softmax"),
        ("softmax", lambda s: torch.special.log_softmax(s, -1).exp(), "torch's log_softmax"),
        ("pad", lambda rows: pad_sequence([*map(torch.tensor, rows)], True), "pad_sequence"),
        ("causal_mask", lambda q, k: torch.ones(q, k or q).tril((k or q) - q) > 0, "tril"),
        ("layer_norm", lambda x, *rest: torch.layer_norm(x, x.shape[-1:], *rest), "layer_norm"),
        ("rms_norm", lambda x, *rest: torch.rms_norm(x, x.shape[-1:], *rest), "rms_norm"),
        (
            ATTENTION,
            lambda q, k, v, mask: [
                nn.functional.scaled_dot_product_attention(q, k, mixed, mask)
                for mixed in (v, torch.eye(k.shape[-2]).to(v).expand(*k.shape[:-1], -1))
            ],
            ATTENTION,
        ),
        ("clip_gradients", nn.utils.clip_grad_norm_, "clip_grad_norm_"),
        ("head_entropy", lambda w: torch.special.entr(w).sum(-1).mean(-1) / math.log(2), "entr"),
        (
            "count_parameters",
            lambda config: sum(p.numel() for p in minitx.Transformer(config).parameters()),
            "parameters",
        ),
    ],
)
def test_a_forbidden_function_does_not_pass_under_any_name(name, solution, words):
    report = exercises.check(name, solution)
    assert not report.passed
    assert f"{words}, which this exercise does not allow" in report.message


def test_a_sequential_passes_on_the_stubs_layers_and_is_otherwise_told_of_their_names():
    class Unnamed(nn.Module):
        def __init__(self, d_model, d_ff, dropout):
            super().__init__()
            layers = nn.Linear(d_model, d_ff), nn.ReLU(), nn.Dropout(dropout)
            self.net = nn.Sequential(*layers, nn.Linear(d_ff, d_model))

        def forward(self, x):
            return self.net(x)

    class Named(Unnamed):
        def __init__(self, *sizes):
            super().__init__(*sizes)
            self.widen, _, self.dropout, self.narrow = self.net

    message = exercises.check("FeedForward", Unnamed).message
    assert "need the stub's names" in message and "never trained" not in message
    assert exercises.check("FeedForward", Named).passed
