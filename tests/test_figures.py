"""The figures in the README and the docs are those of the result files."""

import json

import pytest

from tests.notebooks import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")
PERFORMANCE = (ROOT / "docs/performance.md").read_text(encoding="utf-8")
KINDS = "alone", "batched", "beam"


def runs(name):
    return json.loads((ROOT / f"experiments/results/{name}.json").read_bytes())["runs"]


@pytest.mark.parametrize("run", runs("less_work"), ids=lambda run: run["name"])
def test_the_table_of_engines_has_each_run(run):
    cells = [f"{run[kind]:,}" for kind in KINDS]
    cells += [f"{run[key]:.1f}" for key in ("bleu_greedy", "bleu") if key in run]
    assert f"| {run['name']} | {' | '.join(cells)} |".lower() in PERFORMANCE.lower()


def test_the_students_lead_is_over_the_peers_best_threads():
    peers = [run for run in runs("less_work") if run["name"].startswith("plain")]
    ours = runs("less_work")[-1]
    alone, batched, beam = (ours[kind] / max(run[kind] for run in peers) for kind in KINDS)
    for text in (README, PERFORMANCE):
        assert f"{alone:.1f}, {batched:.1f} and {beam:.1f} times" in text
        assert f"{peers[0]['bleu'] - ours['bleu']:.1f} BLEU" in text


def test_the_race_is_reported_as_it_was_run():
    *ours, baseline = runs("race")
    for run in ours:
        row = "| {minutes:g} | {validation:.1f} | {test:.1f} | {other_seconds:.0f} s |"
        assert row.format(**run) in PERFORMANCE
    assert "| {minutes} | {validation:.1f} | {test:.1f} |".format(**baseline) in PERFORMANCE
    assert f"one minute, greedy | {ours[1]['test']:.1f} |" in README
    assert f"ten minutes, greedy | {baseline['test']:.1f} |" in README
