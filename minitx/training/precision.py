"""Which kind of float trains fastest on a device."""

import torch

from minitx.device import pick_device
from minitx.training.plan import Precision


def best_precision() -> Precision:
    """16 bits where the device has instructions for them. Without those they are slower."""
    device = pick_device()
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else "fp32"
