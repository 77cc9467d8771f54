"""No GPU is needed: these check what is asked of ONNX Runtime, and what is refused."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from minitx import InputError, Translator
from minitx.fast import onnx_runtime as sessions
from minitx.translator.translator import _SIZES


@pytest.fixture
def listed(monkeypatch, tmp_path):
    """As with onnxruntime-gpu on a machine that lacks its libraries: listed, but it falls back."""
    real = onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", sessions.PROVIDERS.values)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda graph, *_, **__: real(graph, providers=["CPUExecutionProvider"]),
    )
    monkeypatch.setattr(sessions.pooch, "os_cache", lambda _: tmp_path)


@pytest.mark.parametrize("provider", ["cuda", "TensorRT"])
def test_an_absent_provider_is_an_error(exported, monkeypatch, provider):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(InputError, match="install onnxruntime-gpu"):
        Translator.load(exported("fp32"), provider=provider)


@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
def test_a_fall_back_to_the_cpu_is_an_error(exported, listed, provider):
    with pytest.raises(InputError, match=f"{provider} provider did not start"):
        Translator.load(exported("fp32"), provider=provider)


def test_a_provider_that_cannot_apply_is_refused(exported, listed):
    for folder, provider, words in [
        (None, "cuda", "only an ONNX folder from `minitx export`"),
        (exported("fp32"), "gpu", "one of cpu, cuda, tensorrt"),
        (exported("int8"), "cuda", "INT8 export is for the CPU"),
    ]:
        with pytest.raises(InputError, match=words):
            Translator.load(folder, provider=provider)


def test_tensorrt_gets_a_range_for_every_input_and_a_cache_for_each_graph(exported, listed):
    graphs = [onnx.load(exported("fp32") / f"{name}.onnx") for name in ("encoder", "decoder")]
    encoder, decoder = (sessions.tensorrt_options(graph, "fp32", _SIZES) for graph in graphs)
    assert encoder["trt_profile_min_shapes"] == "source:1x2"
    assert encoder["trt_profile_max_shapes"] == "source:256x48"
    usual = dict(entry.split(":") for entry in decoder["trt_profile_opt_shapes"].split(","))
    assert list(usual) == [given.name for given in graphs[1].graph.input]
    assert (usual["source_keys_0"], usual["past_values_2"]) == ("16x4x32x16", "64x4x8x32")
    caches = {Path(options["trt_engine_cache_path"]) for options in (encoder, decoder)}
    assert len(caches) == 2 and all(cache.is_dir() for cache in caches)


@pytest.mark.parametrize("bound", ["min", "opt", "max"])
@pytest.mark.parametrize("name", ["encoder", "decoder"])
def test_each_bound_of_the_profile_is_a_set_of_shapes_that_runs(exported, listed, name, bound):
    path = exported("fp32") / f"{name}.onnx"
    profile = sessions.tensorrt_options(onnx.load(path), "fp32", _SIZES)
    shapes = dict(entry.split(":") for entry in profile[f"trt_profile_{bound}_shapes"].split(","))
    session = onnxruntime.InferenceSession(path)
    named = {
        given.name: np.zeros(
            [*map(int, shapes[given.name].split("x"))], sessions._DTYPES.get(given.type, bool)
        )
        for given in session.get_inputs()
    }
    assert sum(array.nbytes for array in [*named.values(), *session.run(None, named)]) < 2**30


def test_shapes_beyond_the_profile_go_to_cuda(exported, listed, monkeypatch):
    on_the_cpu, ran = onnxruntime.InferenceSession, set()

    def pretending(graph, options, chosen, **_):
        session, provider = on_the_cpu(graph), chosen[0][0]
        run = session.run
        session.get_providers = lambda: [provider]
        session.run = lambda *given: ran.add(provider) or run(*given)
        return session

    right = Translator.load(exported("fp32"))
    monkeypatch.setattr(onnxruntime, "InferenceSession", pretending)
    translator = Translator.load(exported("fp32"), provider="tensorrt")
    for sentence, provider in [("Ein Hund rennt.", "tensorrt"), ("Ein Hund rennt. " * 15, "cuda")]:
        ran.clear()
        assert translator.translate([sentence]) == right.translate([sentence])
        assert ran == {sessions.PROVIDERS[provider]}
