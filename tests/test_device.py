import pytest
import torch

from minitx import InputError, describe_device, pick_device


def test_the_variable_chooses_the_device_and_an_absent_one_is_an_error(monkeypatch):
    monkeypatch.setenv("MINITX_DEVICE", "CPU")
    assert pick_device() == torch.device("cpu")
    monkeypatch.setenv("MINITX_DEVICE", "cuda:99")
    with pytest.raises(InputError, match="cuda:99"):
        pick_device()


@pytest.mark.parametrize(("build", "cause"), [(None, "has no CUDA"), ("12.8", "finds no GPU")])
def test_a_gpu_that_torch_cannot_use_is_explained(monkeypatch, build, cause):
    monkeypatch.setenv("MINITX_DEVICE", "cpu")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.version.cuda", build)
    monkeypatch.setattr("shutil.which", lambda name: f"/usr/bin/{name}")
    assert cause in describe_device()
