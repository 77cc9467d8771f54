"""From next-token scores to whole sentences: `minitx.greedy_decode` and `minitx.beam_search`."""

from minitx.decoding.beam import Beam, Hypothesis, penalised
from minitx.decoding.decodable import Decodable

__all__ = ["Beam", "Decodable", "Hypothesis", "penalised"]
