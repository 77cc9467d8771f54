"""The figures in the README and the docs are those of the result files."""

import json
from statistics import mean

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


def raced(side, seconds, busy=None):
    wanted = side, seconds, busy
    found = runs("expert_race")
    return [r for r in found if (r["side"], r.get("seconds"), r.get("busy_programs")) == wanted]


@pytest.mark.parametrize(
    ("side", "seconds"), [("expert", 120), *(("minitx", s) for s in (20, 40, 60, 300))]
)
def test_the_race_is_reported_as_it_was_run(side, seconds):
    seeds = raced(side, seconds)
    scores = [", ".join(f"{run[split]:.1f}" for run in seeds) for split in ("validation", "test")]
    speed = round(mean(run["tokens"] for run in seeds) / seconds, -2)
    assert f"| {seconds} | {' | '.join(scores)} | {speed:,.0f} |" in PERFORMANCE


def test_the_tutorial_and_the_busy_machine_are_reported_as_they_were_run():
    tutorial = runs("race")[-1]
    assert "| 600 | {validation:.1f} | {test:.1f} |".format(**tutorial) in PERFORMANCE
    assert f"in ten minutes | {tutorial['test']:.1f} |" in README
    (sample,) = raced("tutorial", 30)
    assert f"at {sample['tokens'] / 30 / (tutorial['tokens'] / 600):.0%} of" in PERFORMANCE
    alone, one, two = (raced("minitx", 20, busy)[0]["tokens"] for busy in (0, 1, 2))
    assert (
        f"{one / alone:.0%} as many tokens as alone, and beside two {two / alone:.0%}"
        in PERFORMANCE
    )


@pytest.mark.parametrize(
    ("words", "side", "seconds"),
    [
        ("--minutes 5`", "minitx", 300),
        ("in 40 seconds", "minitx", 40),
        ("two minutes", "expert", 120),
    ],
)
def test_the_readme_gives_the_races_means(words, side, seconds):
    (row,) = [line for line in README.splitlines() if line.startswith("|") and words in line]
    assert row.endswith(f"| {mean(run['test'] for run in raced(side, seconds)):.1f} |")
