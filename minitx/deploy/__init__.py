"""Deploy a model: export it to ONNX or CTranslate2, and serve it in batches."""

from minitx.deploy.batching import Batcher, Busy, next_batch
from minitx.deploy.exporting import export
from minitx.deploy.quantisation import quantise
from minitx.deploy.service import ResultCache, Service, Settings
from minitx.deploy.shortlist import Shortlist, learn_shortlist

__all__ = [
    "Batcher",
    "Busy",
    "ResultCache",
    "Service",
    "Settings",
    "Shortlist",
    "export",
    "learn_shortlist",
    "next_batch",
    "quantise",
]
