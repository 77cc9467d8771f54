"""Every head of a model, from the overview down to one query and one key."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from minitx.decoding.state import check_context, context_of, evaluating
from minitx.device import device_of
from minitx.errors import InputError
from minitx.messages import N_, ntr, tr
from minitx.nn.attention import MultiHeadAttention
from minitx.probes.attention import ablate_heads
from minitx.probes.attention_maps import AttentionMap, attention_maps
from minitx.probes.calling import ModelFailed
from minitx.training.loss import sequence_loss
from minitx.translator.translator import Translator
from minitx.viz.widgets.attention_explorer_texts import TextModel
from minitx.viz.widgets.base import Json, Widget, check_size, pack
from minitx.viz.widgets.sentences import MAX_TOKENS, check_sentences, sentence_data

_KINDS = ("encoder", "decoder", "cross")
# These two keep a saved notebook small. Neither applies to a `Translator`.
_MOST_WEIGHTS = 2_000_000
_MOST_QUERY_NUMBERS = 4096  # for each token, in all heads together; GPT-2 has 9,216
Head = tuple[str, int]  # an attention module's name, and a head's index


class AttentionExplorer(Widget):
    """The attention of a model on up to 8 sentences of up to 80 tokens.

    `translator` is a `Translator`, or a pair ``(model, tokenizer)`` such as `families.load`
    returns. The model may be your own, if it is called as ``model(source, target)`` or
    ``model(ids)``.

    It opens on one `kind` ("encoder", "decoder" or "cross"), `layer` and `head`. A model with one
    stack has only one kind. With two, the target is the model's greedy translation, unless
    `translations` are given, and with `switches`, heads can be ablated.
    """

    _module = "attention_explorer"

    def __init__(
        self,
        translator: Translator | tuple[nn.Module, Any],
        sentences: Sequence[str],
        translations: Sequence[str] | None = None,
        *,
        kind: str = "cross",
        layer: int = -1,
        head: int = 0,
        switches: bool = False,
    ) -> None:
        if kind not in _KINDS:
            raise InputError(
                tr("kind={kind!r} must be one of {kinds}", kind=kind, kinds=", ".join(_KINDS))
            )
        self._model = model = TextModel(translator)
        check_sentences(model.tokenizer, sentences)
        self._check_options(len(sentences), translations, switches)
        examples: list[Json] = []
        for n, text in enumerate(sentences):
            examples.append(self._record(text, translations[n] if translations else None))
            if not model.translator:
                _check_weights(examples)

        kinds = [name for name in _KINDS if name in examples[0]]
        # It may be an encoder, or a GPT without its causal mask, so the widget claims neither.
        unmasked = "encoder" in kinds and not (
            model.call.has_source or model.call.is_named_like_an_encoder()
        )
        if kind not in (*kinds, "cross") and not unmasked:
            raise InputError(
                tr(
                    "this model has no attention of kind={kind!r}, only {kinds}",
                    kind=kind,
                    kinds=", ".join(map(repr, kinds)),
                )
            )
        kind = kind if kind in kinds else kinds[-1]
        layers = examples[0][kind]
        check_size("layer", layer, len(layers) - 1, least=-len(layers))
        check_size("head", head, layers[layer]["weights"]["shape"][0] - 1, least=0)
        if switches:
            self._record_switches(examples)
        data = (
            sentence_data(model.translator, examples)
            if model.translator
            else {"examples": examples, "note": ""}
        )
        start = {"kind": kind, "layer": layer % len(layers), "head": head, "switches": switches}
        super().__init__(data | {"unmasked": unmasked} | start)

    def _check_options(
        self, count: int, translations: Sequence[str] | None, switches: bool
    ) -> None:
        model = self._model
        if (translations is not None or switches) and not model.call.has_source:
            raise InputError(
                tr(
                    "translations and switches are for a model with an encoder and a decoder, "
                    "but a {model} has one stack",
                    model=type(model.model).__name__,
                )
            )
        if switches and not any(isinstance(m, MultiHeadAttention) for m in model.model.modules()):
            raise InputError(tr("only the heads of a minitx.nn.MultiHeadAttention can be ablated"))
        if translations is not None:
            check_sentences(model.tokenizer, translations)
            check_size("len(translations)", len(translations), count, least=count)

    def _answer(self, request: Json) -> Json:
        check_sentences(self._model.tokenizer, texts := request["texts"])
        if "off" in request:
            return self._without(request["off"], texts, [request["translation"]])[0]
        return self._record(texts[0], None, saved=False)

    def _record(self, text: str, translation: str | None, saved: bool = True) -> Json:
        model = self._model
        check_context(len(ids := model.ids(text)), context_of(model.model))
        example: Json = {"text": text, "without": {}}
        try:
            if model.call.has_source:
                encode = model.tokenizer.encode
                target = encode(translation) if translation else model.translate([text])[0]
                _check_translation(len(target))
                example["translation"] = translation or model.tokenizer.decode(target)
                sides = model.batch([text], [target])._asdict()
            else:
                row = torch.tensor([ids], device=device_of(model.model))
                sides = {"source": row, "target": row}
            found = attention_maps(model.call, sides["source"], sides["target"])
        except ModelFailed as error:
            raise InputError(
                ntr(
                    "the model failed on a text of {n} token. {error}",
                    "the model failed on a text of {n} tokens. {error}",
                    len(ids),
                    error=error,
                )
            ) from error
        if not found:
            raise InputError(
                tr(
                    "no attention weights were found in this {model}; they must form a matrix of "
                    "shape [query, key] that is multiplied with the values, and each row must add "
                    "up to 1. Is the softmax along the last axis?",
                    model=type(model.model).__name__,
                )
            )
        queries = [seen.query for maps in found.values() for seen in maps]
        numbers = sum(query[:, 0].numel() for query in queries if query is not None)
        vectors = not saved or bool(model.translator) or numbers <= _MOST_QUERY_NUMBERS
        example |= {side: model.tokens(ids[0].tolist()) for side, ids in sides.items()}
        return example | {kind: [_layer(m, vectors) for m in maps] for kind, maps in found.items()}

    def _record_switches(self, examples: list[Json]) -> None:
        """For a page with no kernel: in one attention, no head off, one, all but one, or all."""
        choices: list[list[Head]] = [[]]
        for layer in (layer for kind in _KINDS for layer in examples[0][kind]):
            heads = [(layer["name"], head) for head in range(layer["weights"]["shape"][0])]
            choices += [heads, *([head] for head in heads)]
            choices += [[other for other in heads if other != head] for head in heads]
        texts, translations = ([e[key] for e in examples] for key in ("text", "translation"))
        for off in choices:
            key = " ".join(sorted(f"{name}/{head}" for name, head in off))
            for example, result in zip(
                examples, self._without(off, texts, translations), strict=True
            ):
                example["without"][key] = result

    def _without(self, off: list[Head], texts: list[str], translations: list[str]) -> list[Json]:
        heads = defaultdict(list)
        for name, head in off:
            heads[name].append(head)
        model, tokenizer = self._model, self._model.tokenizer
        source, target, labels = model.batch(texts, [tokenizer.encode(t) for t in translations])
        with evaluating(model.model), ablate_heads(model.model, heads):
            rows = zip(model.translate(texts), model.call(source, target), labels, strict=True)
            return [
                {
                    "translation": tokenizer.decode(ids),
                    "loss": sequence_loss(logits, wanted, 0.0, model.specials.pad).item(),
                }
                for ids, logits, wanted in rows
            ]


def _layer(seen: AttentionMap, vectors: bool) -> Json:
    """Without `vectors`, the scores replace the queries and keys, which are far larger."""
    layer: Json = {"name": seen.name, "mask": pack(seen.mask), "weights": pack(seen.weights)}
    if seen.query is None or seen.key is None:
        return layer
    layer["divisor"] = seen.divisor
    if seen.bias is not None:
        layer["bias"] = pack(seen.bias)
    if vectors:
        return layer | {"query": pack(seen.query), "key": pack(seen.key)}
    return layer | {"scores": pack(seen.query @ seen.key.mT), "d_head": seen.query.shape[-1]}


def _check_translation(count: int) -> None:
    if count > (most := 2 * MAX_TOKENS):
        message = N_("a translation may have up to {most} tokens for this widget, not {count}")
        raise InputError(tr(message, most=most, count=count))


def _check_weights(examples: list[Json]) -> None:
    layers = (layer for e in examples for kind in _KINDS for layer in e.get(kind, []))
    count = sum(torch.Size(layer["weights"]["shape"]).numel() for layer in layers)
    if count > _MOST_WEIGHTS:
        raise InputError(
            tr(
                "these sentences have more than {most:,} attention weights, too many to save in "
                "a notebook; pass fewer or shorter ones, and type the others into the widget",
                most=_MOST_WEIGHTS,
            )
        )
