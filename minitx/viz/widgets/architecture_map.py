"""The parts of the Transformer, and the chapter that builds each."""

from torch import nn

from minitx.nn.transformer import Transformer
from minitx.viz.widgets.base import Json, Widget

_CHAPTERS = {
    "tokens": "01-tokens-and-batches",
    "embedding": "02-embeddings-and-positions",
    "attention": "03-attention",
    "masked": "04-masks",
    "feed": "06-feed-forward-residuals-norm",
    "encoder": "07-the-encoder",
    "cross": "08-the-decoder",
    "logits": "09-the-whole-transformer",
    "decoding": "11-decoding",
}
_TEXTS = {
    "tokens": "The text is cut into pieces of words, and each piece is replaced by its number.",
    "embedding": "Each number picks a learned vector. Added waves say where the token stands. "
    "One table serves both languages, and the logits too.",
    "attention": "Every German token reads every other, and takes in what it finds relevant.",
    "masked": "Every English token reads the ones before it. A mask hides those that follow, "
    "which have not been written yet when the model translates.",
    "feed": "A small network works on each token by itself. As with attention, its result is "
    "added to the vector that went in.",
    "encoder": "The encoder's result: one vector for each German token, in its context. "
    "It is computed once for a sentence.",
    "cross": "Each English position reads the memory. It is the only road from German to English.",
    "logits": "The last vector is compared with each token's embedding, which gives each a score.",
    "decoding": "One token is chosen and appended to the English so far. Then the decoder runs "
    "again, until it chooses to stop.",
}


class ArchitectureMap(Widget):
    """A diagram of `model` whose parts can be clicked, with their real sizes."""

    _module = "architecture_map"

    def __init__(self, model: Transformer) -> None:
        def within(stack: nn.Module, sublayer: str) -> int:
            return sum(p.numel() for name, p in stack.named_parameters() if f".{sublayer}_" in name)

        config, table = model.config, model.embedding.weight.numel()
        source, target = (f"[{side}, {config.d_model}]" for side in ("source", "target"))
        encoder = [
            _part("German tokens", "tokens", "[source]"),
            _part("Embedding + position", "embedding", source, table),
            _part("Self-attention", "attention", source, within(model.encoder, "self"), True),
            _part("Feed-forward", "feed", source, within(model.encoder, "feed"), True),
            _part("Memory", "encoder", source),
        ]
        decoder = [
            _part("English so far", "tokens", "[target]"),
            _part("Embedding + position", "embedding", target, table),
            _part("Masked self-attention", "masked", target, within(model.decoder, "self"), True),
            _part("Cross-attention", "cross", target, within(model.decoder, "cross"), True),
            _part("Feed-forward", "feed", target, within(model.decoder, "feed"), True),
            _part("Logits", "logits", f"[target, {config.vocab_size}]"),
            _part("Next token", "decoding", "one id"),
        ]
        super().__init__(
            {
                "Encoder": {"parts": encoder, "layers": config.n_encoder_layers},
                "Decoder": {"parts": decoder, "layers": config.n_decoder_layers},
            }
        )


def _part(name: str, kind: str, shape: str, parameters: int = 0, in_layer: bool = False) -> Json:
    facts = {"name": name, "kind": kind, "shape": shape, "parameters": parameters}
    return facts | {"inLayer": in_layer, "text": _TEXTS[kind], "chapter": _CHAPTERS[kind]}
