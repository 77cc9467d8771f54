"""Other designs, to set beside the Transformer."""

from minitx.variants.recurrent import RecurrentModel

__all__ = ["RecurrentModel"]
