"""Chapter 11. A scripted model gives each search a known right answer."""

import math
from typing import Any

import torch
from torch import Tensor

from minitx.data.batching import pad
from minitx.decoding.beam import beam_search, penalised
from minitx.decoding.greedy import greedy_decode
from minitx.decoding.state import evaluating, token_limits
from minitx.device import device_of
from minitx.exercises.catalogue.samples import pick
from minitx.exercises.exercise import Case, Exercise, Wrong
from minitx.messages import N_
from minitx.nn.cache import Cache
from minitx.nn.config import EOS, PAD, SOS, Config
from minitx.nn.masks import Mask
from minitx.nn.transformer import Transformer

A, B = 4, 5
# By the source's first token, then by the tokens generated so far. The default next token is A.
SCRIPTS: dict[int, dict[tuple[int, ...], dict[int, float]]] = {
    # The likeliest start leads to a poor ending, which also finishes first.
    4: {
        (): {A: 0.6, B: 0.4},
        (A,): {EOS: 0.4, A: 0.31, B: 0.29},
        (B,): {B: 0.9, EOS: 0.1},
        (B, B): {EOS: 0.95, A: 0.05},
        (A, A): {EOS: 1.0},
        (A, B): {EOS: 1.0},
    },
    # The short one is a little likelier, and the long one wins with a length penalty.
    5: {
        (): {A: 0.53, B: 0.47},
        (A,): {EOS: 1.0},
        (B,): {B: 1.0},
        (B, B): {B: 1.0},
        (B, B, B): {EOS: 1.0},
    },
    6: {(): {B: 1.0}, (B,): {A: 1.0}, (B, A): {B: 1.0}, (B, A, B): {EOS: 1.0}},
    # The first to finish is the second best of step one; the best needs longer, and wins.
    3: {(): {A: 0.7, EOS: 0.3}, (A,): {EOS: 1.0}},
    # Two poor ones have finished while the best has not.
    9: {(): {A: 0.8, EOS: 0.2}, (A,): {A: 0.7, EOS: 0.3}, (A, A): {B: 1.0}, (A, A, B): {EOS: 1.0}},
    7: {},  # never ends
    8: {(): {EOS: 1.0}},
}


class ScriptedModel(Transformer):
    """Is called as a Transformer is, and answers from `SCRIPTS`."""

    def __init__(self) -> None:
        super().__init__(Config(10, 2, 1, 1, 1, 2, dropout=0.0))

    def encode(self, source: Tensor) -> Tensor:
        return source[..., None].float()

    def decode(
        self, target: Tensor, memory: Tensor, source_mask: Mask, cache: Cache | None = None
    ) -> Tensor:
        self.embedding(target)  # it refuses what a real model would, such as ids that are floats
        # Unscripted tokens all differ, so that no search depends on how it breaks ties.
        logits = (-20.0 - torch.arange(self.config.vocab_size)).repeat(*target.shape, 1)
        firsts = memory[:, 0, 0].long().expand(len(target)).tolist()
        for row, (first, tokens) in enumerate(zip(firsts, target.tolist(), strict=True)):
            for position in range(len(tokens)):
                probs = SCRIPTS[first].get(tuple(tokens[1 : position + 1]), {A: 1.0})
                logits[row, position, list(probs)] = torch.tensor(list(probs.values())).log()
        start = 0 if cache is None else cache.length
        if cache is not None:
            cache.length = len(tokens)
        # Shifted by an amount that depends on the token, so that they must be normalised.
        return (logits + 3.0 * (target == A)[..., None])[:, start:]


def _trim(wrong: Wrong, tokens: list[int]) -> list[int]:
    if "filtered" in wrong:
        tokens = [token for token in tokens if token != EOS]
    if EOS in tokens and "runs_on" not in wrong:
        tokens = tokens[: tokens.index(EOS) + ("eos" in wrong)]
    return [SOS] * ("sos" in wrong) + tokens


def _greedy(wrong: Wrong, model: Transformer, source: Tensor, limit: int) -> list[list[int]]:
    source = source[:1] if "first_row" in wrong else source
    generated = torch.full((len(source), 1), SOS)
    for _ in range(limit + ("long" in wrong) - ("short" in wrong)):
        logits = model(source, generated)[:, 0 if "first_position" in wrong else -1]
        generated = torch.cat([generated, logits.argmax(dim=-1, keepdim=True)], dim=1)
        ended = (generated == EOS).any(dim=1)
        if ended.any() if "any" in wrong else ended.all():
            break
    return [_trim(wrong, row[1:]) for row in generated.tolist()]


def _beam(wrong: Wrong, model: Transformer, source: Tensor, *settings: Any) -> list[list[int]]:
    size, alpha, limit = settings
    size = 1 if "narrow" in wrong else 9 if "wide" in wrong else size
    alpha = 0 if "no_penalty" in wrong else -alpha if "sign" in wrong else alpha
    limit += ("long" in wrong) - ("short" in wrong)
    results = []
    for sentence in source[:1] if "first_row" in wrong else source:
        alive: list[tuple[float, list[int]]] = [(0.0, [])]
        finished: list[tuple[float, list[int]]] = []
        enough = pick(wrong, {"first_finished": 1, "enough_finished": size}, math.inf)
        while alive and len(finished) < enough:
            grown = []
            for total, tokens in alive:
                logits = model(sentence[None], torch.tensor([[SOS, *tokens]]))[0, -1]
                steps = logits if "logits" in wrong else logits.log_softmax(dim=-1)
                steps = steps.exp() if "probabilities" in wrong else steps
                total = 0 if "forgetful" in wrong else total
                grown += [(total + step, [*tokens, i]) for i, step in enumerate(steps.tolist())]
            grown = sorted(grown, reverse=True)[:size]
            alive = [h for h in grown if h[1][-1] != EOS and len(h[1]) < limit]
            finished += [h for h in grown if h not in alive]
        extra = ("length_over" in wrong) - ("length_under" in wrong)
        best = max(finished, key=lambda h: penalised(h[0], len(h[1]) + extra, alpha))
        results.append(_trim(wrong, best[1]))
    return results


def _search_case(label: str, firsts: list[int], **settings: float) -> Case:
    source = pad([first] * (row + 1) + [EOS] for row, first in enumerate(firsts))
    return Case(label, {"model": ScriptedModel().eval(), "source": source} | settings)


def _beam_cases() -> list[Case]:
    return [
        _search_case(label, firsts, beam_size=size, length_penalty=alpha, max_new_tokens=limit)
        for label, firsts, size, alpha, limit in [
            (N_("5, 4, 5, EOS has probability 1"), [6], 2, 0.0, 6),
            (N_("EOS at once has probability 0.3, and 4, EOS has 0.7"), [3], 2, 0.0, 6),
            (N_("4, EOS has probability 0.24 and 5, 5, EOS has 0.34"), [4], 2, 0.0, 6),
            (N_("the same, but a beam of one is greedy and misses the better one"), [4], 1, 0.0, 6),
            (N_("4, EOS has probability 0.53 and 5, 5, 5, EOS has 0.47"), [5], 2, 0.0, 6),
            (N_("the same, with a length penalty that favours the longer one"), [5], 2, 1.0, 6),
            (N_("the same, with a length penalty that is just too weak"), [5], 2, 0.65, 6),
            (N_("the same, with a length penalty that is just strong enough"), [5], 2, 0.73, 6),
            (
                N_("EOS at once has 0.3, and 4, EOS 0.7, with a large length penalty"),
                [3],
                2,
                8.0,
                6,
            ),
            (
                N_("two hypotheses end early, with 0.2 and 0.24, and a later one has 0.56"),
                [9],
                2,
                0,
                6,
            ),
            (N_("the model never chooses EOS"), [7], 2, 0.6, 3),
            (N_("four sentences that end at different steps"), [4, 8, 6, 5], 3, 1.0, 6),
        ]
    ]


def _as_package_search(solution: Any) -> Any:
    """The learner's search is given a plain limit, the right device, and a model in eval mode."""

    def search(model: Transformer, source: Tensor, *rest: Any) -> list[list[int]]:
        *settings, max_new_tokens, _ = rest
        limits = token_limits(source, max_new_tokens)
        source = source.to(device_of(model))
        with evaluating(model):
            results = solution(model, source, *settings, max(limits))
        return [[t for t in ids[:n] if t != PAD] for ids, n in zip(results, limits, strict=True)]

    return search


def _run_cache(kind: Any, first: Tensor, second: Tensor, rows: Tensor) -> tuple[Any, ...]:
    """Two steps of two self-attentions and a cross-attention, then a reordering and a third."""
    cache, computed = kind(), []

    def compute() -> tuple[Tensor, Tensor]:
        computed.append(True)
        return first, -first

    for step in (first, second):
        cache.append("other_layer", step + 100, step + 100)
        appended = cache.append("layer", step, -step)
        kept = cache.once("cross", compute)
    calls = len(computed)
    cache.select(rows)
    later = cache.append("layer", second[rows], -second[rows]), cache.once("cross", compute)
    return appended, kept, calls, *later


def _cache(wrong: Wrong, *arguments: Tensor) -> tuple[Any, ...]:
    class Imitation(Cache):
        def append(self, owner: Any, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
            owner = "all" if "owner" in wrong else owner
            old = () if "newest" in wrong else self._kept.get(owner, ())
            pairs = [(o, n) for o, n in zip(old, (key, value), strict=False)]
            order, axis = -1 if "front" in wrong else 1, -1 if "width" in wrong else 2
            axis = 1 if "heads" in wrong else axis
            joined: Any = tuple(torch.cat(pair[::order], axis) for pair in pairs) or (key, value)
            self._kept[owner] = joined if not (old and "unsaved" in wrong) else self._kept[owner]
            return joined

        def once(self, owner: Any, compute: Any) -> tuple[Tensor, Tensor]:
            if "recomputed" in wrong:
                compute()
            return super().once(owner, compute)

        def select(self, rows: Tensor) -> None:
            if "keys_only" in wrong:
                self._kept = {name: (key[rows], value) for name, (key, value) in self._kept.items()}
            elif "unordered" not in wrong:
                super().select(rows)

    return _run_cache(Imitation, *arguments)


_RESULTS = {
    "sos": N_("The result still starts with SOS."),
    "eos": N_("The result still ends with EOS."),
    "long": N_("The limit is off by one: one token more than max_new_tokens is generated."),
    "short": N_("The limit is off by one: generation stops one token before max_new_tokens."),
    "first_row": N_("Only the first sentence of the batch is translated."),
}
EXERCISES = [
    Exercise(
        reference=greedy_decode,
        chapter=11,
        cases=lambda: [
            _search_case(N_("5, 4, 5, EOS has probability 1"), [6], max_new_tokens=6),
            _search_case(N_("the model never chooses EOS"), [7], max_new_tokens=3),
            _search_case(
                N_("three sentences that end at different steps"), [4, 6, 8], max_new_tokens=6
            ),
        ],
        imitate=_greedy,
        mistakes=_RESULTS
        | {
            "first_position": N_("The next token is read from the wrong position of the logits."),
            "any": N_("The whole batch stops as soon as one sentence ends."),
            "filtered": N_("EOS is removed, but the tokens that were generated after it are kept."),
            "runs_on": N_("A sentence is not cut off at its EOS."),
        },
        runs=N_("It runs only with beam_size=1."),
        adapt=_as_package_search,
    ),
    Exercise(
        reference=Cache,
        chapter=11,
        cases=lambda: [
            Case(label, {"first_keys": keys[0], "second_keys": keys[1], "rows": torch.tensor(rows)})
            for label, keys, rows in [
                (
                    N_(
                        "two steps, select(rows), and the second step again; values are minus the "
                        "keys"
                    ),
                    torch.tensor([[1.0, 2.0], [3.0, 4.0]]).view(2, 2, 1, 1, 1),
                    [1, 0],
                ),
                (
                    N_("the same with three heads, and a row repeated"),
                    torch.randn(2, 4, 3, 1, 5),
                    [2, 2, 0],
                ),
            ]
        ],
        outputs=(
            N_("second result of append"),
            N_("second result of once"),
            N_("number of calls of compute"),
            N_("result of append after select"),
            N_("result of once after select"),
        ),
        drive=_run_cache,
        methods=("append", "once", "select"),
        imitate=_cache,
        mistakes={
            "newest": N_("Only the newest keys and values are returned."),
            "front": N_("New positions are put in front of the old ones."),
            "width": N_("The keys and values are concatenated along the wrong axis: d_head."),
            "heads": N_("The keys and values are concatenated along the wrong axis: the heads."),
            "owner": N_("The argument owner is ignored, so the layers' keys are mixed."),
            "unsaved": N_(
                "The concatenated keys and values are returned, but not kept for the next step."
            ),
            "recomputed": N_("The function compute is called every time, so no work is saved."),
            "keys_only": N_("The method select reorders the keys, but not their values."),
            "unordered": N_(
                "The KV cache is not reordered, so a hypothesis reads the keys and values of "
                "another."
            ),
        },
        runs=N_(
            "It runs in the package's searches, and only while none of your attention modules or "
            "layers is in use, since those take no KV cache."
        ),
    ),
    Exercise(
        reference=beam_search,
        chapter=11,
        cases=_beam_cases,
        imitate=_beam,
        mistakes=_RESULTS
        | {
            "first_finished": N_(
                "It stops at the first finished hypothesis, though a longer one may score higher."
            ),
            "enough_finished": N_(
                "It stops once beam_size hypotheses have finished, though one that has not "
                "finished may score higher."
            ),
            "narrow": N_("Only one hypothesis is kept, so this is greedy decoding."),
            "wide": N_("More than beam_size hypotheses are kept."),
            "no_penalty": N_("The argument length_penalty is ignored."),
            "sign": N_("The length penalty has the wrong sign: it favours short output."),
            "logits": N_(
                "Raw logits are added up, and those of different steps are not comparable."
            ),
            "probabilities": N_(
                "Probabilities are added up, but their logarithms should be added."
            ),
            "length_under": N_(
                "The length in the length penalty is too small. Is the EOS counted?"
            ),
            "length_over": N_("The length in the length penalty is too large. Is the SOS counted?"),
            "forgetful": N_("Hypotheses are ranked by their last token alone."),
        },
        runs=N_("It runs only with a beam_size above 1."),
        adapt=_as_package_search,
    ),
]
