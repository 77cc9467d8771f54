"""The Transformer that the minitx course builds, and a translator made from it."""

from minitx.decoding.beam import beam_search
from minitx.decoding.greedy import greedy_decode
from minitx.device import describe_device, pick_device
from minitx.errors import InputError
from minitx.nn.attention import scaled_dot_product_attention, split_heads
from minitx.nn.config import EOS, PAD, SOS, UNK, Config
from minitx.nn.masks import causal_mask, padding_mask
from minitx.nn.norm import layer_norm
from minitx.nn.positions import sinusoidal_positions
from minitx.nn.transformer import Transformer
from minitx.training.loss import sequence_loss
from minitx.training.schedules import noam_rate
from minitx.translator.translator import Translator

__all__ = [
    "EOS",
    "PAD",
    "SOS",
    "UNK",
    "Config",
    "InputError",
    "Transformer",
    "Translator",
    "beam_search",
    "causal_mask",
    "describe_device",
    "greedy_decode",
    "layer_norm",
    "noam_rate",
    "padding_mask",
    "pick_device",
    "scaled_dot_product_attention",
    "sequence_loss",
    "sinusoidal_positions",
    "split_heads",
]
