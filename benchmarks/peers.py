"""The shipped translator's weights in two other engines, behind our own tokenizer and batching."""

from pathlib import Path
from typing import Any

import ctranslate2
import transformers
from jaxtyping import Int
from torch import Tensor

from minitx import EOS, PAD, SOS, Translator, deploy, sinusoidal_positions

_POSITIONS = 256
_Source = Int[Tensor, "batch source"]
_PEGASUS_NAMES = {
    "self_attention": "self_attn",
    "cross_attention": "encoder_attn",
    "self_residual.norm": "self_attn_layer_norm",
    "cross_residual.norm": "encoder_attn_layer_norm",
    "feed_residual.norm": "final_layer_norm",
    "feed_forward.widen": "fc1",
    "feed_forward.narrow": "fc2",
    "coder.norm": "coder.layer_norm",
    ".query": ".q_proj",
    ".key": ".k_proj",
    ".value": ".v_proj",
    ".output": ".out_proj",
    "embedding.": "shared.",
}


def _limit(source: _Source) -> int:
    return 2 * source.shape[1] + 10


class Generate(Translator):
    """`generate` of transformers. Its Pegasus has just our architecture."""

    def __init__(self, ours: Translator) -> None:
        super().__init__(ours.model, ours.tokenizer)
        sizes = ours.model.config
        settings: dict[str, Any] = {"vocab_size": sizes.vocab_size, "d_model": sizes.d_model}
        settings |= {"activation_function": "relu", "scale_embedding": True}
        settings |= {"pad_token_id": PAD, "eos_token_id": EOS, "decoder_start_token_id": SOS}
        settings |= {"max_position_embeddings": _POSITIONS, "forced_eos_token_id": None}
        weights: dict[str, Tensor] = {}
        for side in ("encoder", "decoder"):
            settings[f"{side}_layers"] = getattr(sizes, f"n_{side}_layers")
            settings |= {f"{side}_attention_heads": sizes.n_heads, f"{side}_ffn_dim": sizes.d_ff}
            weights[f"{side}.embed_tokens.weight"] = ours.model.embedding.weight
            waves = sinusoidal_positions(_POSITIONS, sizes.d_model)
            weights[f"{side}.embed_positions.weight"] = waves
        for name, weight in ours.model.state_dict().items():
            for own, theirs in _PEGASUS_NAMES.items():
                name = name.replace(own, theirs)
            weights[name] = weight
        config = transformers.PegasusConfig(**settings)
        self._peer: Any = transformers.PegasusForConditionalGeneration(config).eval()
        self._peer.model.load_state_dict(weights)

    def _search(self, source: _Source, beam_size: int, length_penalty: float) -> list[list[int]]:
        search = {"num_beams": beam_size, "length_penalty": length_penalty} if beam_size > 1 else {}
        given = {"attention_mask": source != PAD, "max_new_tokens": _limit(source)}
        return self._peer.generate(source, **given, **search).tolist()


class CTranslate2(Translator):
    """Plain CTranslate2 in INT8. Each of its `workers` takes a share of a batch, with `threads`."""

    def __init__(self, ours: Translator, folder: Path, threads: int, workers: int = 1) -> None:
        super().__init__(ours.model, ours.tokenizer)
        self._tokens = ours.tokenizer.tokens(range(len(ours.tokenizer)))
        self._ids, self._workers = {token: n for n, token in enumerate(self._tokens)}, workers
        deploy.export(ours, folder, "int8", format="ctranslate2")
        self._peer = ctranslate2.Translator(
            str(folder), inter_threads=workers, intra_threads=threads
        )

    def _search(self, source: _Source, beam_size: int, length_penalty: float) -> list[list[int]]:
        results = self._peer.translate_batch(
            [[self._tokens[n] for n in row if n != PAD] for row in source.tolist()],
            max_batch_size=-(-len(source) // self._workers),
            beam_size=beam_size,
            length_penalty=length_penalty,
            max_decoding_length=_limit(source),
        )
        return [[self._ids[token] for token in result.hypotheses[0]] for result in results]
