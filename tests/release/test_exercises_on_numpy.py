"""Every check that the exercises' tests make has the same outcome on the browser's imitation."""

import json
import re
import subprocess
import sys

import pytest
from torch_names import torch_names

from tests.notebooks import ROOT

pytestmark = pytest.mark.release
# These call torch.distributions, torch.ops, torch.kron and the FLOP counter.
GAPS = "row_by_row", "softmax1", "by_exponential", "torchs_counter", "may_not_use_an_svd"


def diagnosis(report):
    """All but the wording of an exception."""
    passed, attempted, lines = report
    return (
        passed,
        attempted,
        [re.sub(r"(?s)It raised.*", "", line) for line in lines if line[0] != " "],
    )


def test_each_check_gets_the_verdict_and_diagnosis_of_real_torch(tmp_path):
    (names := tmp_path / "names.json").write_text(json.dumps(torch_names()), encoding="utf-8")
    # These need a kernel, or check no solution.
    ignored = [
        f"--ignore=tests/exercises/test_{n}.py"
        for n in ("keeping", "progress", "catalogue", "translation")
    ]
    files = {tmp_path / "torch.json": [], tmp_path / "numpy.json": [names]}
    command = [sys.executable, "-m", "tests.in_browser.on_numpy"]
    runs = [
        subprocess.Popen([*command, file, *more, "--", "tests/exercises", *ignored], cwd=ROOT)
        for file, more in files.items()
    ]
    assert [run.wait() for run in runs] == [0, 0]
    real, ours = (json.loads(file.read_bytes()) for file in files)
    pairs = [
        (test, a, b) for test in real for a, b in zip(real[test], ours[test], strict=False) if a
    ]
    assert [t for t, _, b in pairs if b is None and not any(gap in t for gap in GAPS)] == []
    assert [(t, a, b) for t, a, b in pairs if b and diagnosis(a) != diagnosis(b)] == []
    print(len(pairs), "checks, of which gaps:", [t for t, _, b in pairs if b is None])
    assert len(pairs) > 900
