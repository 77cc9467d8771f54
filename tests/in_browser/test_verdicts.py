"""In Pyodide, the checker gives the verdict and diagnosis that it gives under the real torch."""

import linecache
import re
from pathlib import Path

import pytest

from minitx import exercises
from minitx.exercises.catalogue import EXERCISES
from minitx.exercises.kept_parts import printed_solutions
from tests.exercises.test_printed import SLIPS
from tests.in_browser import worker
from tests.notebooks import CHAPTERS, solved

pytestmark = pytest.mark.browser
PRINTED = printed_solutions()
WORK = {name: {"draft": code} for name, code in PRINTED.items()}


def model_written(file):
    """Answers by a model that had not seen the imitation: (exercise, whether right, code)."""
    text = (Path(__file__).with_name("answers") / file).read_text(encoding="utf-8")
    _, *pieces = re.split(r"^# %% (\w+) (right|wrong)\n", text, flags=re.MULTILINE)
    return [(n, kind == "right", code) for n, kind, code in zip(*[iter(pieces)] * 3, strict=True)]


ANSWERS = {
    "printed": [(name, True, code) for name, code in PRINTED.items()],
    "slips": [(name, False, PRINTED[name].replace(old, new)) for name, old, new, _ in SLIPS],
    "translator": model_written("translator.txt"),
    "later": model_written("later.txt"),
}


@pytest.fixture(scope="module")
def run(browser, site):
    with browser.new_context() as context:
        yield worker.start(context.new_page(), site)


def under_torch(name, code):
    names, file = dict(solved(EXERCISES[name].chapter_key)), f"<{name}>"
    linecache.cache[file] = len(code), None, code.splitlines(True), file
    exec(compile(code, file, "exec"), names)
    return exercises.check(name, names[name]).message


def diagnosis(message):
    """All but the wording of an exception, and the numbers of the case, which rounding changes."""
    words = re.sub(r"(?s)(It raised) .*?\n(  in |Check that)", r"\1\n\2", message)
    words = re.sub(r"(  in merge_heads).*", r"\1", words)  # `solved` has no source for a helper
    return re.split(r"\n  \w+ = |\n  right|\nKept in|\nThis is the printed", words)[0]


@pytest.mark.parametrize("group", ANSWERS)
def test_each_answer_gets_the_verdict_and_diagnosis_of_real_torch(run, group):
    differing = []
    for name, right, code in ANSWERS[group]:
        chapter = CHAPTERS[EXERCISES[name].chapter_key].stem
        got = run(chapter, name, f'{code}\n\nexercises.check("{name}", {name})', WORK)
        if "view_as_complex" in code:  # there are no complex numbers
            assert got["verdict"] == "unavailable"
            continue
        wanted = diagnosis(under_torch(name, code))
        if (got["verdict"], diagnosis(got["text"])) != ("passed" if right else "failed", wanted):
            differing.append(f"browser: {diagnosis(got['text'])}\ntorch: {wanted}")
    assert not differing, "\n\n".join(differing)


def check(run, body):
    code = f'def softmax(scores):\n    {body}\n\nexercises.check("softmax", softmax)'
    return run("03-attention", "softmax", code)


@pytest.mark.parametrize(
    ("body", "gap"),
    [
        ("return torch.fft.fft(scores)", "torch.fft.fft"),
        ("return scores.kthvalue(1).values", "Tensor.kthvalue"),
        ("return torch.nn.Conv1d(1, 1, 1)(scores)", "torch.nn.Conv1d"),
        ("return scores.to(torch.bfloat16)", "torch.bfloat16"),
        ("return scores.cuda()", "Tensor.cuda"),
        ("return torch.exp(scores, out=scores.clone())", "exp(out=…)"),
        ("import matplotlib.pyplot as plt; plt.plot(scores)", "matplotlib.pyplot.plot"),
        ("try: return scores.mode()\n    except: return scores", "Tensor.mode"),
    ],
)
def test_what_the_imitation_lacks_gives_no_verdict(run, body, gap):
    got = check(run, body)
    assert got["verdict"] == "unavailable" and "kept" not in got
    assert got["text"].startswith(f"{gap} is not available in the browser; this works in Jup")


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("return torch.expp(scores)", "AttributeError"),
        ("return scores.expp()", "AttributeError"),
        ("return scores.sum(-1, keep_dim=True)", "TypeError"),
        ("return scoers", "NameError"),
    ],
)
def test_a_misspelling_is_the_learners_error_and_no_gap(run, body, error):
    got = check(run, body)
    assert got["verdict"] == "failed" and f"It raised {error}" in got["text"]


def test_an_answer_may_use_a_function_of_the_chapter_and_is_kept_for_real_torch(run, tmp_path):
    code = """from torch.nn.functional import softmax as weigh
def scaled_dot_product_attention(query, key, value, mask=None):
    if mask is None:
        return attend(query, key, value)
    weights = weigh((query @ key.mT / query.size(-1) ** 0.5).masked_fill(~mask, -math.inf), -1)
    return weights @ value, weights
exercises.check("scaled_dot_product_attention", scaled_dot_product_attention)"""
    got = run("03-attention", name := "scaled_dot_product_attention", code)
    (tmp_path / f"{name}.py").write_text(got["kept"][name], encoding="utf-8")
    assert list(exercises.load_kept(tmp_path)) == [name]


def test_a_syntax_error_and_endless_printing_are_shown(run):
    assert "line 2" in check(run, "return (")["text"]
    printed = check(run, "print('x' * 10**6)")["printed"]
    assert printed == "x" * 20_000


def test_a_variable_of_the_chapter_gives_a_question_and_no_verdict(run):
    got = check(run, "return scores * weights")
    assert got["verdict"] == "unavailable" and "in the place of weights?" in got["text"]


@pytest.mark.parametrize("after", ["", "softmax(torch.zeros(1))"])
def test_an_answer_is_checked_and_kept_though_its_last_line_is_no_check(run, after):
    got = run("03-attention", "softmax", f"{PRINTED['softmax']}\n{after}")
    assert got["verdict"] == "passed" and "amax" in got["kept"]["softmax"]
    assert got["printed"] == ("tensor([1.])" if after else "")
