"""How the learning rate changes during a run."""


def noam_rate(step: int, d_model: int, warmup_steps: int) -> float:
    """The 2017 schedule: rise in a straight line, then fall as 1 / √step."""
    if warmup_steps < 1:
        raise ValueError(f"warmup_steps={warmup_steps} must be 1 or more")
    step = max(step, 1)  # the formula counts from 1, but torch's schedulers ask for step 0
    return d_model**-0.5 * min(step**-0.5, step * warmup_steps**-1.5)


def triangle_rate(progress: float, peak: float, warmup: float) -> float:
    """Rise to `peak`, then fall to zero. `progress` and `warmup` are fractions of the run."""
    if progress < warmup:
        return peak * progress / warmup
    return peak * max(0.0, 1 - progress) / (1 - warmup)
