"""From next-token scores to whole sentences: `minitx.greedy_decode` and `minitx.beam_search`."""

from minitx.decoding.beam import Beam, Hypothesis, penalised

__all__ = ["Beam", "Hypothesis", "penalised"]
