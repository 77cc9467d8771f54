"""Run tests on the browser's imitation of torch, and note each report of the checker.

    python -m tests.in_browser.on_numpy REPORTS.json [NAMES.json] -- PYTEST ARGUMENTS

Without the file of torch's names, the real torch runs.
"""

import json
import os
import sys
from pathlib import Path

import pytest

reports = {}


class Noting:
    """Only the checks are compared. A test may fail where it needs more than the browser has."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        self.current = reports.setdefault(item.nodeid, [])
        return (yield)

    def watch(self):
        from minitx.exercises import kept_parts

        judge = kept_parts.judge

        def noted(*arguments, **named):
            self.current.append(None)  # it stays if the imitation has a gap
            report = judge(*arguments, **named)
            self.current[-1] = [report.passed, report.attempted, list(report._fault.lines)]
            return report

        kept_parts.judge = noted


if __name__ == "__main__":
    target, *names = sys.argv[1 : sys.argv.index("--")]
    if names:
        sys.path.insert(0, str(Path(__file__).parents[2] / "book/browser"))
        import libraries
        import numtorch

        numtorch.install(json.loads(Path(names[0]).read_bytes()), ["safetensors"])
        numtorch.offer("safetensors.torch", {"load": libraries._tensors})
    (plugin := Noting()).watch()
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = ["-q", "--tb=line", "-oaddopts=--import-mode=importlib", "-pno:cacheprovider"]
    pytest.main([*options, *sys.argv[sys.argv.index("--") + 1 :]], [plugin])
    Path(target).write_text(json.dumps(reports), encoding="utf-8")
