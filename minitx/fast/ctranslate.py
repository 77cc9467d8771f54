"""A translator on CTranslate2: its weights in that engine's files, and a search that runs them."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import torch
from ctranslate2.specs import TransformerSpec

from minitx.decoding.beam import check_length_penalty
from minitx.nn.config import EOS, PAD, SOS, UNK
from minitx.nn.positions import sinusoidal_positions
from minitx.storage import CONFIG, Folder, reading

_POSITIONS = 2048  # enough for the translation of the longest sentence that a Translator takes
_TYPES = {"fp32": "float32", "fp16": "float16", "int8": "int8"}
_VOCABULARY, _SHORTLIST = "shared_vocabulary.json", "vmap.txt"
_FEWEST_TO_SHARE = 4  # sentences


def converted(
    model: Any, tokens: list[str], precision: str, shortlist: Any
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The entries that CTranslate2 reads from config.json, and its other files."""
    spec = _spec(model, len(tokens))
    spec.config.bos_token = spec.config.decoder_start_token = tokens[SOS]
    spec.config.eos_token, spec.config.unk_token = tokens[EOS], tokens[UNK]
    spec.config.layer_norm_epsilon = model.encoder.layers[0].self_residual.norm.eps
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.validate()
    spec.optimize(quantization=_TYPES[precision])
    with tempfile.TemporaryDirectory() as scratch:
        spec.save(scratch)
        files = {path.name: path.read_bytes() for path in Path(scratch).iterdir()}
    if shortlist:
        # A line has a source token, and the tokens that it allows. With none, they are always.
        lines = {"": shortlist.always}
        lines |= {token: [n, *shortlist.by_source.get(n, [])] for n, token in enumerate(tokens)}
        text = "".join(f"{s}\t{' '.join(tokens[n] for n in ids)}\n" for s, ids in lines.items())
        files[_SHORTLIST] = text.encode()
    entry = {"precision": precision, "shortlist": bool(shortlist)}
    return json.loads(files.pop(CONFIG)) | {"ctranslate2": entry}, files


class Engine:
    """Each core gets a share of the batch. Threads that share one product only slow it down."""

    def __init__(self, folder: Folder, cores: int) -> None:
        with reading(folder.path / CONFIG):
            self._shortlisted = folder.settings["ctranslate2"]["shortlist"]
        files = {CONFIG: json.dumps(folder.settings).encode()}
        for name in ["model.bin", _VOCABULARY, *[_SHORTLIST] * self._shortlisted]:
            with folder.reading(name) as content:
                files[name] = content
        with reading(folder.path / "model.bin"):
            self._tokens: list[str] = json.loads(files[_VOCABULARY])
            ctranslate2.set_log_level(40)  # it would warn that a CPU computes FP16 in FP32
            self._engine = ctranslate2.Translator(
                str(folder.path), inter_threads=cores, intra_threads=1, files=files
            )
        self._ids, self._cores = {token: n for n, token in enumerate(self._tokens)}, cores

    def search(
        self,
        rows: Sequence[Sequence[int]],
        limits: list[int],
        beam_size: int,
        length_penalty: float,
    ) -> list[list[int]]:
        """CTranslate2 divides a score by its length to the power of `length_penalty`."""
        check_length_penalty(length_penalty)
        shares = min(self._cores, max(1, len(rows) // _FEWEST_TO_SHARE))
        results = self._engine.translate_batch(
            [[self._tokens[n] for n in row if n != PAD] for row in rows],
            max_batch_size=-(-len(rows) // shares),
            beam_size=beam_size,
            length_penalty=length_penalty,
            max_input_length=0,
            max_decoding_length=min(max(limits), _POSITIONS - 1),
            use_vmap=self._shortlisted,
        )
        found = (
            result.hypotheses[0][:limit] for result, limit in zip(results, limits, strict=True)
        )
        return [[self._ids[token] for token in tokens] for tokens in found]


def _spec(model: Any, vocab_size: int) -> TransformerSpec:
    def copy(spec: Any, *layers: Any) -> None:
        names = ("gamma", "beta") if layers[0].weight.dim() == 1 else ("weight", "bias")
        for name, own in zip(names, ("weight", "bias"), strict=True):
            setattr(spec, name, torch.cat([getattr(layer, own) for layer in layers]).numpy())

    sizes, table = model.config, model.embedding.weight[:vocab_size].numpy()
    depths = len(model.encoder.layers), len(model.decoder.layers)
    spec = TransformerSpec.from_config(depths, sizes.n_heads, pre_norm=sizes.norm == "pre")
    for use in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        use.weight = table.copy()  # since it quantises in place
    for side, stack in [(spec.encoder, model.encoder), (spec.decoder, model.decoder)]:
        side.scale_embeddings = True
        side.position_encodings.encodings = sinusoidal_positions(_POSITIONS, sizes.d_model).numpy()
        if sizes.norm == "pre":
            copy(side.layer_norm, stack.norm)
        for theirs, layer in zip(side.layer, stack.layers, strict=True):
            own = layer.self_attention
            copy(theirs.self_attention.layer_norm, layer.self_residual.norm)
            copy(theirs.self_attention.linear[0], own.query, own.key, own.value)
            copy(theirs.self_attention.linear[1], own.output)
            copy(theirs.ffn.layer_norm, layer.feed_residual.norm)
            copy(theirs.ffn.linear_0, layer.feed_forward.widen)
            copy(theirs.ffn.linear_1, layer.feed_forward.narrow)
            if cross := getattr(layer, "cross_attention", None):
                copy(theirs.attention.layer_norm, layer.cross_residual.norm)
                copy(theirs.attention.linear[0], cross.query)
                copy(theirs.attention.linear[1], cross.key, cross.value)
                copy(theirs.attention.linear[2], cross.output)
    return spec
