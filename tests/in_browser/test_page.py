"""The exercises on the built site, as a reader works them."""

import csv
import json
import zipfile

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from minitx import exercises
from minitx.cli import app
from minitx.exercises.catalogue import EXERCISES, in_translator
from minitx.exercises.kept_parts import printed_solutions
from tests.browser.pages import SITE
from tests.browser.test_site import AXE
from tests.notebooks import CHAPTERS, ROOT

pytestmark = pytest.mark.browser
PRINTED, ATTENTION = printed_solutions(), "scaled_dot_product_attention"
LONG = {"timeout": 90_000}


def visit(page, site, chapter):
    page.goto(f"{site}/chapters/{CHAPTERS[chapter].stem}.html")
    page.locator(".mtx-live").first.wait_for()


def frame(page, name):
    return page.get_by_role("group", name=f"Exercise {name}", exact=True)


def write(page, name, code):
    box = frame(page, name).get_by_role("textbox")
    box.press("ControlOrMeta+a")
    page.keyboard.insert_text(f'{code}\n\nexercises.check("{name}", {name})')


def check(page, name, code):
    write(page, name, code)
    frame(page, name).get_by_role("button", name="Check").click()
    (verdict := frame(page, name).locator(".mtx-verdict")).wait_for(**LONG)
    return verdict


def press(page, label, index=0):
    """A cell's button. Returns what the cell printed."""
    cell = page.get_by_role("group", name=label).nth(index)
    cell.get_by_role("button", name=label).click()
    (printed := cell.locator(".mtx-printed").first).wait_for(state="attached", **LONG)
    return printed


def download(page, path):
    with page.expect_download(**LONG) as started:
        page.get_by_role("button", name="Download my work").click()
    assert started.value.suggested_filename == "my_parts.zip"
    started.value.save_as(path)
    return path


def upload(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Load a my_parts.zip").click()
    chooser.value.set_files(path)
    return page.get_by_role("group", name="Exercises in the browser")


def test_chapter_03_goes_from_a_wrong_answer_to_a_translation(page, site, capsys):
    fetched = []
    page.on("request", lambda r: "_static/exercises/" in r.url and fetched.append(r.url))
    names = lambda: [url.split("/")[-1].split("?")[0] for url in fetched]  # noqa: E731
    visit(page, site, "03")
    expect(page.get_by_text("not PyTorch itself")).to_be_visible()
    write(page, ATTENTION, wrong := PRINTED[ATTENTION].replace("math.sqrt(", "("))
    assert sorted(names()) == ["page.css", "page.js"]

    held = []
    page.route("**/translator.zip*", lambda route: held.append(route), times=1)
    with page.expect_request("**/translator.zip*"):
        page.keyboard.press("Shift+Enter")
    progress = frame(page, ATTENTION).get_by_role("progressbar")
    expect(progress).to_be_visible()
    assert 0.5 < float(progress.get_attribute("value")) < 0.8
    held[0].continue_()
    verdict = frame(page, ATTENTION).locator(".mtx-verdict")
    expect(verdict).to_contain_text(EXERCISES[ATTENTION].mistakes["no_root"], **LONG)
    assert sum((SITE / "_static/exercises" / name).stat().st_size for name in names()) < 30e6
    expect(press(page, "Run in the translator")).to_contain_text("The translations differ.")

    expect(check(page, ATTENTION, PRINTED[ATTENTION])).to_have_attribute("data-verdict", "passed")
    exec(f"import math, torch\n{PRINTED[ATTENTION]}", parts := {})
    exercises.translate_with({ATTENTION: parts[ATTENTION]})
    assert press(page, "Run in the translator").text_content() == capsys.readouterr().out.strip()

    write(page, "softmax", "def softmax(scores):\n    return '<b>soon</b>'")
    fetched.clear()
    page.reload()
    expect(verdict).to_contain_text("passed")
    expect(page.get_by_text("1 of 2 exercises passed")).to_be_visible()
    frame(page, "softmax").get_by_role("button", name="Check").click()
    expect(frame(page, "softmax").locator(".mtx-verdict")).to_contain_text("'<b>soon</b>'", **LONG)
    assert sorted(names()) == ["files.json", "page.css", "page.js", "worker.js"]
    expect(check(page, ATTENTION, wrong)).to_contain_text("earlier answer is still kept")


def test_an_endless_loop_is_stopped_by_keyboard_and_the_code_stays(page, site):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 768, "height": 1024})
    visit(page, site, "04")
    write(page, name := "causal_mask", "def causal_mask(a, b):\n    while True: pass")
    for key in ("ArrowLeft", "Escape", "Tab", "Enter"):  # the theme must not turn the page
        page.keyboard.press(key)
    expect(frame(page, name).get_by_role("status")).to_have_text("Running…", **LONG)
    frame(page, "padding_mask").get_by_role("button", name="Check").click()
    expect(frame(page, "padding_mask")).to_contain_text("Another cell is running")
    frame(page, name).get_by_role("button", name="Stop").press("Enter")
    expect(frame(page, name).locator(".mtx-verdict")).to_contain_text("Stopped")
    expect(frame(page, name).get_by_role("button", name="Check")).to_be_focused()
    expect(frame(page, name).get_by_role("textbox")).to_contain_text("while True")
    expect(check(page, name, PRINTED[name])).to_contain_text("passed")

    frame(page, name).get_by_role("button", name="Start again").click()
    expect(frame(page, name).get_by_role("textbox")).to_contain_text("NotImplementedError")
    frame(page, name).get_by_role("button", name="Bring back my earlier code").click()
    expect(frame(page, name).get_by_role("textbox")).to_contain_text("torch.arange")
    page.add_script_tag(path=ROOT / "node_modules/axe-core/axe.min.js")
    assert page.evaluate(AXE) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 768


def test_the_file_from_the_site_is_taken_by_grade_and_lab(page, site, tmp_path, monkeypatch):
    visit(page, site, "01")
    write(page, "pad", PRINTED["pad"])  # never checked, but `collate` calls it
    expect(check(page, "collate", PRINTED["collate"])).to_contain_text("passed")
    visit(page, site, "03")
    write(page, "softmax", draft := "def softmax(scores):\n    return scores  # später")
    file = download(page, tmp_path / "ada.zip")

    grades = tmp_path / "grades.csv"
    assert CliRunner().invoke(app, ["grade", str(file), "--out", str(grades)]).exit_code == 0
    (row,) = csv.DictReader(grades.read_text(encoding="utf-8-sig").splitlines())
    assert [row[name] for name in ("student", "pad", "collate", "softmax")] == ["ada", *"110"]

    monkeypatch.setattr("os.execv", lambda *_: None)
    assert CliRunner().invoke(app, ["lab", str(course := tmp_path / "c"), str(file)]).exit_code == 0
    cells = json.loads((course / CHAPTERS["03"].name).read_bytes())["cells"]
    assert any(draft in "".join(cell["source"]) for cell in cells)
    assert list(exercises.load_kept(course / "my_parts")) == ["collate"]

    write(page, "softmax", "# something newer")
    expect(upload(page, file)).to_contain_text("Loaded: pad, collate, softmax.", **LONG)
    expect(frame(page, "softmax").get_by_role("textbox")).to_contain_text("später")
    frame(page, "softmax").get_by_role("button", name="Bring back my earlier code").click()
    expect(frame(page, "softmax").get_by_role("textbox")).to_contain_text("something newer")
    (tmp_path / "notes.zip").write_text("no zip")
    expect(upload(page, tmp_path / "notes.zip")).to_contain_text("notes.zip cannot be read", **LONG)


def test_chapter_11_ends_on_nothing_but_the_readers_parts(page, site, tmp_path, capsys):
    with zipfile.ZipFile(file := tmp_path / "my_parts.zip", "w") as archive:
        head = (
            "import math, torch, minitx\nfrom torch import nn\nfrom minitx import EOS, PAD, SOS\n"
        )
        helpers = {"collate": ["pad"], "MultiHeadAttention": ["split_heads", "merge_heads"]}
        helpers["SinusoidalPositions"] = ["sinusoidal_positions"]
        for name in filter(in_translator, EXERCISES):
            sources = [PRINTED[part] for part in [*helpers.get(name, []), name]]
            archive.writestr(f"my_parts/{name}.py", "\n".join([head, *sources]))
    visit(page, site, "11")
    expect(upload(page, file)).to_contain_text("Loaded:", **LONG)
    expect(frame(page, "Cache").get_by_role("textbox")).to_contain_text("key[rows]")

    exercises.import_kept(file, tmp_path / "parts")
    parts = exercises.load_kept(tmp_path / "parts")
    expect(press(page, "Load my parts")).to_contain_text(f"{len(parts)} of {len(parts)} parts")
    expect(press(page, "Show my progress")).to_contain_text(f"{len(parts)} of {len(EXERCISES)}")
    capsys.readouterr()
    sentences = ["Eine Frau, die einen roten Hut trägt, liest ein Buch.", "Zwei Hunde spielen."]
    exercises.translate_with(parts, sentences)
    shown = press(page, "Run in the translator", 1).text_content()
    assert shown == capsys.readouterr().out.strip() and shown.endswith("are the same.")


def test_every_exercise_has_an_editor_with_its_stub():
    for name, exercise in EXERCISES.items():
        text = (SITE / f"chapters/{CHAPTERS[exercise.chapter_key].stem}.html").read_text("utf-8")
        assert text.count(f"tag_exercise-{name} ") == 1 and "exercises/page.js" in text


def test_from_a_file_the_page_stays_readable_and_says_how_to_serve_it(page):
    page.goto((SITE / "chapters/03-attention.html").as_uri())
    expect(page.locator(".mtx-live")).to_contain_text("python -m http.server")
    expect(page.locator(".tag_exercise-softmax")).to_contain_text("raise NotImplementedError")


def test_a_browser_that_stores_nothing_says_so(page, site):
    page.add_init_script("""const store = Storage.prototype.setItem;
        Storage.prototype.setItem = function (key, value) {
            if (key.startsWith("minitx")) throw new Error("full");
            store.call(this, key, value);
        };""")
    visit(page, site, "03")
    write(page, "softmax", "# mine")
    expect(page.get_by_role("alert")).to_contain_text("does not store your work")
