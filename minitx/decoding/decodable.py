"""Let the searches drive a model that was written without them in mind."""

from jaxtyping import Float, Int
from torch import Tensor, nn


class Decodable(nn.Module):
    """Wraps any ``model(source, target)``, so that the searches and `Translator` can use it.

    The whole model runs again for each token, so it is slower than a `Transformer`.
    """

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def encode(self, source: Int[Tensor, "batch source"]) -> Int[Tensor, "batch source"]:
        """The ids themselves serve as the memory."""
        return source

    def decode(
        self, target: Int[Tensor, "batch target"], memory: Int[Tensor, "batch source"], *_: object
    ) -> Float[Tensor, "batch target vocab"]:
        """Logits for every position."""
        return self.model(memory, target)
