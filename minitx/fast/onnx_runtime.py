"""Run an export on ONNX Runtime, with the execution provider that was asked for and no other."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pooch
import torch
from jaxtyping import Int
from onnxruntime import InferenceSession

from minitx.errors import InputError
from minitx.fast.search import search
from minitx.messages import tr
from minitx.nn.config import PAD
from minitx.storage import Folder, reading

PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "tensorrt": "TensorrtExecutionProvider",
}
Sizes = Mapping[str, tuple[int, int, int]]  # each dynamic axis: least, usual and greatest size
_GROUP = 8  # sentences that the encoder reads at once
_FEW_ROWS = 64  # for fewer, one thread was measured to be faster than two
_NO_PAST = {"earlier_row": 1, "past": 0}
_DTYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(int64)": np.int64}


class Graphs:
    """The two graphs of an exported translator."""

    def __init__(self, folder: Folder, provider: str | None, sizes: Sizes) -> None:
        self.encoder = open_graph(folder, "encoder.onnx", provider, sizes)
        self.decoder = open_graph(folder, "decoder.onnx", provider, sizes, in_a_loop=True)
        self._alone = self.decoder
        if (provider or "cpu").lower() == "cpu" and torch.get_num_threads() > 1:
            self._alone = open_graph(folder, "decoder.onnx", provider, sizes, threads=1)
        self.inputs = [given.name for given in self.decoder.get_inputs()]
        self.outputs = [result.name for result in self.decoder.get_outputs()]
        taken = self.decoder.get_inputs()
        with reading(folder.path / "decoder.onnx"):
            self.vocab_size = folder.settings["model"]["vocab_size"]
            made = self.encoder.get_outputs()
            if not set(map(str, made)) <= set(map(str, taken)):  # each one's name, type and shape
                raise ValueError(tr("it does not fit encoder.onnx"))
        self.no_past = [
            np.zeros([_NO_PAST.get(size, size) for size in given.shape], _DTYPES[given.type])
            for given in taken[3 + len(made) :]
        ]

    def search(
        self,
        source: Int[np.ndarray, "batch source"],
        limits: list[int],
        beam_size: int,
        length_penalty: float,
    ) -> list[list[int]]:
        """Run the encoder once, and the decoder for each token."""
        start = _encode(self.encoder, source), self.no_past, np.array(limits)
        return search(self._step, *start, self.vocab_size, beam_size, length_penalty)

    def _step(self, given: list[np.ndarray], read: list, past: list) -> list[np.ndarray]:
        named = dict(zip(self.inputs, given + read + past, strict=True))
        decoder = self._alone if given[0].size < _FEW_ROWS else self.decoder
        return decoder.run(self.outputs, named)


def _encode(encoder: InferenceSession, source: Int[np.ndarray, "batch source"]) -> list[np.ndarray]:
    """The source's mask, and its keys and values for each decoder layer."""
    if len(source) <= _GROUP:
        return encoder.run(None, {"source": source})
    # A batch is sorted by length, so small groups of it need hardly any padding.
    read: list[np.ndarray] = []
    for start in range(0, len(source), _GROUP):
        group = source[start : start + _GROUP]
        length = (group != PAD).sum(axis=1).max()
        parts = encoder.run(None, {"source": np.ascontiguousarray(group[:, :length])})
        for n, (part, output) in enumerate(zip(parts, encoder.get_outputs(), strict=True)):
            if not start:
                axes = {"batch": len(source), "source": source.shape[1]}
                read.append(np.zeros([axes.get(size, size) for size in output.shape], part.dtype))
            read[n][start:][tuple(map(slice, part.shape))] = part
    return read


def open_graph(
    folder: Folder,
    name: str,
    provider: str | None,
    sizes: Sizes,
    in_a_loop: bool = False,
    threads: int = 0,
) -> InferenceSession:
    """A session, by default on the CPU and with as many threads as torch has."""
    provider, precision = "cpu" if provider is None else provider.lower(), folder.settings["onnx"]
    _check(provider, precision)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or torch.get_num_threads()
    # Between runs a session's threads spin, ready for the next, and take cores from other work.
    options.add_session_config_entry("session.force_spinning_stop", "0" if in_a_loop else "1")
    options.enable_mem_pattern = False  # a plan for each new shape costs more than it saves
    options.log_severity_level = 3 if provider == "cpu" else 2  # a GPU's warnings say what it lacks
    with folder.reading(name) as graph:  # from bytes, a graph cannot name other files to be read
        if provider == "cpu":
            return onnxruntime.InferenceSession(graph, options, [PROVIDERS["cpu"]])
        model = onnx.load_from_string(graph)

    def start(*chosen: tuple[str, dict[str, str]]) -> InferenceSession:
        try:
            session = onnxruntime.InferenceSession(graph, options, chosen, enable_fallback=False)
        except Exception as error:  # onnxruntime's errors share no narrower class
            raise InputError(
                tr("the {provider} provider did not start: {error}", provider=provider, error=error)
            ) from None
        # If a provider's libraries are missing, ONNX Runtime warns and goes on without it.
        if session.get_providers()[0] != chosen[0][0]:
            raise InputError(
                tr(
                    "the {provider} provider did not start; the warning above says why",
                    provider=provider,
                )
            )
        return session

    onnxruntime.preload_dlls()
    cuda: tuple[str, dict[str, str]] = PROVIDERS["cuda"], {}
    if provider == "cuda":
        return start(cuda)
    # CUDA stays behind TensorRT, for the operations that it lacks.
    engine = start((PROVIDERS[provider], tensorrt_options(model, precision, sizes)), cuda)
    return _WithinProfile(engine, start(cuda), sizes)


class _WithinProfile:
    """TensorRT's session for the shapes that its engine was built for, and CUDA's for the rest."""

    def __init__(self, engine: InferenceSession, other: InferenceSession, sizes: Sizes) -> None:
        self.engine, self.other, self.sizes = engine, other, sizes
        self.get_inputs, self.get_outputs = engine.get_inputs, engine.get_outputs

    def run(self, outputs: list[str] | None, named: dict[str, np.ndarray]) -> list[np.ndarray]:
        fits = all(
            self.sizes[axis][0] <= size <= self.sizes[axis][-1]
            for given in self.get_inputs()
            for axis, size in zip(given.shape, named[given.name].shape, strict=True)
            if axis in self.sizes
        )
        return (self.engine if fits else self.other).run(outputs, named)


def tensorrt_options(model: onnx.ModelProto, precision: str, sizes: Sizes) -> dict[str, str]:
    """A range for every input, so that one engine serves many shapes, and a place to keep it."""
    options = {"trt_fp16_enable": str(precision == "fp16")}
    for n, bound in enumerate(("min", "opt", "max")):
        shapes = []
        for given in model.graph.input:
            axes = given.type.tensor_type.shape.dim
            shape = [
                sizes[axis.dim_param][n] if axis.dim_param else axis.dim_value for axis in axes
            ]
            shapes.append(f"{given.name}:{'x'.join(map(str, shape))}")
        options[f"trt_profile_{bound}_shapes"] = ",".join(shapes)
    # TensorRT would reuse an engine that was built for other weights, or by another version.
    key = model.SerializeToString() + f"{onnxruntime.__version__} {options}".encode()
    cache = Path(pooch.os_cache("minitx")) / "tensorrt" / hashlib.sha256(key).hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    return options | {"trt_engine_cache_enable": "True", "trt_engine_cache_path": str(cache)}


def _check(provider: str, precision: str) -> None:
    if provider not in PROVIDERS:
        raise InputError(
            tr(
                "the provider must be one of {choices}, not {provider!r}",
                choices=", ".join(PROVIDERS),
                provider=provider,
            )
        )
    if PROVIDERS[provider] not in onnxruntime.get_available_providers():
        raise InputError(
            tr(
                "this ONNX Runtime has no {provider} provider; on a machine with an NVIDIA GPU, "
                "uninstall onnxruntime and install onnxruntime-gpu",
                provider=provider,
            )
        )
    if provider != "cpu" and precision == "int8":
        raise InputError(
            tr(
                "an INT8 export is for the CPU; for {provider}, export in FP16 or FP32",
                provider=provider,
            )
        )
