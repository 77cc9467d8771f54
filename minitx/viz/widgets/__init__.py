"""The widgets. Each is a Python file that gathers tensors and an ES module that draws them."""
