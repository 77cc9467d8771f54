"""The Transformer, a file for each idea. It depends on nothing but torch.

Read in this order: config, embeddings, positions, attention, masks, linear, feed_forward, norm,
parts, blocks, stacks, transformer, cache.

A function that a learner may replace is looked up in its home module at each call, as in
``masks.causal_mask(...)``, so that one replacement there reaches every caller.
"""

from minitx.nn.attention import Attend, MultiHeadAttention, merge_heads
from minitx.nn.blocks import DecoderLayer, EncoderLayer, Residual
from minitx.nn.cache import Cache
from minitx.nn.embeddings import TokenEmbedding
from minitx.nn.feed_forward import FeedForward
from minitx.nn.norm import LayerNorm
from minitx.nn.parts import Parts
from minitx.nn.positions import LearnedPositions, SinusoidalPositions
from minitx.nn.stacks import Decoder, Encoder

__all__ = [
    "Attend",
    "Cache",
    "Decoder",
    "DecoderLayer",
    "Encoder",
    "EncoderLayer",
    "FeedForward",
    "LayerNorm",
    "LearnedPositions",
    "MultiHeadAttention",
    "Parts",
    "Residual",
    "SinusoidalPositions",
    "TokenEmbedding",
    "merge_heads",
]
