"""Text, tokens and batches."""

from minitx.data import phrasebook
from minitx.data.batching import Batch, collate, encode_pairs, length_buckets
from minitx.data.corpora import multi30k, multi30k_or_none
from minitx.data.tokenizer import Tokenizer

__all__ = [
    "Batch",
    "Tokenizer",
    "collate",
    "encode_pairs",
    "length_buckets",
    "multi30k",
    "multi30k_or_none",
    "phrasebook",
]
