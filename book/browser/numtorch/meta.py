"""Just enough of the meta device to build a large model and count its parameters."""

from typing import Any

import numpy as np

from numtorch.dispatch import Function, TorchFunctionMode, wholes
from numtorch.errors import lack
from numtorch.tensor import wrap


class ShapesOnly(TorchFunctionMode):
    """Each new tensor is one number, repeated, and nothing is computed."""

    def __torch_function__(self, func: Function, _: Any, args: Any, kwargs: Any) -> Any:
        match func.__name__:
            case "full" | "zeros" | "ones" | "empty" | "randn":
                shape = wholes(*args[:1] if func.__name__ == "full" else args)
                return wrap(np.broadcast_to(np.float32(0), shape))
            case "uniform_" | "normal_" | "fill_" | "div":
                return args[0]
            case "detach" | "numel" | "parameters" | "named_parameters":
                return func(*args, **kwargs)
        return lack("torch.device('meta')")
