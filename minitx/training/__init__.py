"""The loss, the schedules, clipping, the loop, and the scores that judge the result."""

from minitx.training.clipping import clip_gradients
from minitx.training.loop import Plan, Step, Trainer
from minitx.training.metrics import Scores, score
from minitx.training.schedules import triangle_rate

__all__ = ["Plan", "Scores", "Step", "Trainer", "clip_gradients", "score", "triangle_rate"]
