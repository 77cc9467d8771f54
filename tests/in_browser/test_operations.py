"""Each operation of the imitation, in Pyodide, against torch's: values, dtypes, layouts, errors and
gradients, on seeded draws."""

import json
import math
import re
import sys
from pathlib import Path

import pytest

from tests.in_browser import expressions, worker
from tests.notebooks import ROOT

pytestmark = pytest.mark.browser
DRAWS = 16
# The page shows only so much, so the outcomes are read in pieces.
RUN = f"""
import json, sys, types
sys.modules["outcomes"] = kept = types.ModuleType("outcomes")
exec({Path(expressions.__file__).read_text(encoding="utf-8")!r}, vars(kept))
kept.text = json.dumps(kept.outcomes({DRAWS}))
sys.modules["numtorch.errors"].gaps.clear()
len(kept.text)
"""


@pytest.fixture(scope="module")
def pairs(browser, site):
    """For each template, torch's outcome and the imitation's at each draw."""
    with browser.new_context() as context:
        run = worker.start(context.new_page(), site)
        length = int(run("03-attention", "cell", RUN)["text"])
        read = "import outcomes; print(outcomes.text[{0} : {0} + 20_000], end='')".format
        pieces = [run("03-attention", "cell", read(n))["printed"] for n in range(0, length, 20_000)]
    theirs = json.loads("".join(pieces))
    real = json.loads(json.dumps(expressions.outcomes(DRAWS)))
    return {key: list(zip(real[key], theirs[key], strict=True)) for key in real}


def agree(a, b, tolerance):
    if isinstance(a, dict) and isinstance(b, dict):  # an error's class and words may differ
        keys = a.keys() - {"error", "message"}
        return a.keys() == b.keys() and all(agree(a[k], b[k], tolerance) for k in keys)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(agree(*pair, tolerance) for pair in zip(a, b, strict=True))
    if isinstance(a, float) and isinstance(b, float):
        both_nan = math.isnan(a) and math.isnan(b)
        return both_nan or math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance)
    return type(a) is type(b) and a == b


def test_an_operation_does_what_torch_does_or_says_that_it_cannot(pairs):
    differing = [
        (real, ours)
        for draws in pairs.values()
        for real, ours in draws
        if ours and not agree(real, ours, 1e-2 if re.search("float16|half", str(real)) else 1e-3)
    ]
    assert not differing, f"{len(differing)} differ: {differing[:5]}"


def test_few_draws_meet_a_gap(pairs):
    accepted = [ours for draws in pairs.values() for real, ours in draws if "result" in real]
    assert len(accepted) > 5000 and accepted.count(None) < 0.03 * len(accepted)
    assert all(any(ours for _, ours in draws) for draws in pairs.values())


def test_every_operation_is_in_a_template():
    sys.path.insert(0, str(ROOT / "book/browser"))
    from numtorch.dispatch import FUNCTIONAL, OPERATIONS

    words = set(re.findall(r"\w+", " ".join(expressions.TEMPLATES)))
    by_function = {}
    for name, offered in [*OPERATIONS.items(), *FUNCTIONAL.items()]:
        closure = offered.__wrapped__.__closure__
        (function,) = [c.cell_contents for c in closure if callable(c.cell_contents)]
        by_function.setdefault(function, set()).add(name)  # some have several names
    untried = [names for names in by_function.values() if not names & words]
    assert untried == [{"__getitem__"}, {"__setitem__"}, {"linalg_norm"}]  # written otherwise
