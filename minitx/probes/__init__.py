"""Look inside a model without changing it."""

from minitx.probes.attention import Attention, record_attention, switch_off
from minitx.probes.shapes import Trace, TraceStep, trace_shapes

__all__ = ["Attention", "Trace", "TraceStep", "record_attention", "switch_off", "trace_shapes"]
