"""The Chinese edition, on the site and in JupyterLab."""

import os
import re
import sys

import nbformat
import pytest
from playwright.sync_api import expect

from minitx.editions import images, translation
from minitx.exercises.catalogue import EXERCISES
from minitx.exercises.kept_parts import printed_solutions
from minitx.messages import read_catalogue
from scripts.translations.catalogues import is_fresh
from tests.browser.pages import PAGES, SITE
from tests.browser.presenting import SCREEN, site_slides
from tests.browser.test_diagrams import collisions
from tests.browser.test_site import open_page
from tests.lab import PATIENCE, command, minitx_lab
from tests.notebooks import CHAPTERS
from tests.serving import serve

pytestmark = pytest.mark.browser
ATTENTION = "scaled_dot_product_attention"
RIGHT = printed_solutions()[ATTENTION]
WRONG = RIGHT.replace("math.sqrt(", "(")
CHECK = f'\n\nexercises.check("{ATTENTION}", {ATTENTION})'
# All that is read or spoken, but for code and formulas.
PROSE = """(root) => {
    const copy = root.cloneNode(true);
    const code = "script, style, code, .math, .cell_input, .highlight, .cm-editor, svg > *";
    for (const node of copy.querySelectorAll(code)) node.remove();
    const labels = [...copy.querySelectorAll("[aria-label], [alt]")];
    const spoken = labels.map((e) => e.getAttribute("aria-label") ?? e.alt).join("|");
    const all = copy.textContent + spoken;
    for (const node of copy.querySelectorAll(".cell_output")) node.remove();
    return [all, copy.textContent];
}"""


def zh(message):
    return translation(message, "zh", "minitx")


def sections(path):
    return re.findall(r'<section [^>]*id="(?!id\d)(.*?)"', path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def sentences():
    """The start of each longer English message that has a translation."""
    known = [e.id for e in read_catalogue("zh") if isinstance(e.id, str) and is_fresh(e)]
    starts = {max(re.split(r"\{.*?\}|`", text), key=len).strip() for text in known if text}
    return [text for text in starts if len(text.split()) > 4]


@pytest.mark.parametrize("name", sorted(set(PAGES) - {"book/api.html", "docs/contributing.html"}))
def test_a_page_fits_a_phone_and_shows_no_english_message_or_raw_markup(page, name, sentences):
    assert sections(SITE / "zh" / name) == sections(SITE / name)
    page.set_viewport_size({"width": 390, "height": 800})
    open_page(page, (SITE / "zh" / name).as_uri())
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    expect(page.locator(".math:not(:has(mjx-container)), mjx-merror")).to_have_count(0)
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    everything, prose = page.locator("article.bd-article").evaluate(PROSE)
    assert re.findall(r".{0,20}(?:\*\*|\]\(|\$\w).{0,20}", prose) == []
    assert [text for text in sentences if text in everything] == []


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_no_slide_overflows(page, chapter):
    page.set_viewport_size(SCREEN)
    page.goto((SITE / f"zh/slides/{CHAPTERS[chapter].stem}.html").as_uri())
    page.evaluate("MathJax.startup.promise.then(() => 0)")
    page.locator(".reveal.ready").wait_for()
    expect(page.locator(".mtx")).to_have_count(page.locator("[data-state^='{']").count())
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    assert {n: faults for n, faults in enumerate(site_slides(page), 1) if faults} == {}


def test_no_label_of_a_diagram_collides(page):
    found = {p.name: collisions(page, p.read_text("utf-8")) for p in images("zh").glob("*.svg")}
    assert found and not {name: faults for name, faults in found.items() if faults}


def test_the_switch_keeps_the_page_and_the_section(page):
    open_page(page, (SITE / "chapters/03-attention.html").as_uri())
    page.locator("#masking-keys").evaluate("e => e.scrollIntoView({behavior: 'instant'})")
    page.get_by_role("link", name="中文").dispatch_event("click")  # with no scrolling to it
    expect(page).to_have_url((SITE / "zh/chapters/03-attention.html").as_uri() + "#masking-keys")
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(page.locator(".search-button-field").first).to_contain_text("搜索")
    expect(page.get_by_text("母语")).to_be_attached()
    page.get_by_role("link", name="English").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("03 · Attention")


@pytest.mark.parametrize(
    ("words", "title"),
    [("标签平滑", "10 · 训练"), ("熵", "13 · 解读注意力"), ("LoRA 微调", "21 · 微调")],
)
def test_search_finds_chinese_words(page, words, title):
    open_page(page, (SITE / "zh" / PAGES[0]).as_uri())
    page.locator(".search-button-field:visible").click()
    page.keyboard.type(f"{words}\n")
    expect(page.locator("#search-results").get_by_role("link", name=title).first).to_be_visible()


def test_on_the_site_chapter_03_goes_from_a_wrong_answer_to_one_that_both_editions_keep(page):
    with serve(SITE.parent) as address:
        page.goto(f"{address}/html/zh/chapters/03-attention.html")
        frame = page.get_by_role("group", name=zh("Exercise {name}").format(name=ATTENTION))
        for code, said in [
            (WRONG, zh(EXERCISES[ATTENTION].mistakes["no_root"])),
            (RIGHT, "：通过"),
        ]:
            frame.get_by_role("textbox").press("ControlOrMeta+a")
            page.keyboard.insert_text(code + CHECK)
            frame.get_by_role("button", name=zh("Check"), exact=True).click()
            expect(frame.locator(".mtx-verdict")).to_contain_text(said, timeout=PATIENCE)
        page.get_by_role("link", name="English").click()
        expect(page.get_by_text("1 of 2 exercises passed")).to_be_visible()


def test_the_playground_loads_the_english_sites_model(page):
    with serve(SITE.parent) as address:
        page.goto(f"{address}/html/zh/book/playground.html")
        (widget := page.locator(".mtx").first).locator(".mtx-card button").first.click()
        expect(widget.get_by_role("textbox")).to_be_editable(timeout=PATIENCE)


def test_jupyterlab_its_widgets_and_the_checker_speak_chinese(page, tmp_path):
    folder, name = tmp_path / "course", CHAPTERS["03"].name
    with minitx_lab(
        [sys.executable, "-m", "minitx"], folder, os.environ | {"MINITX_LANG": "zh", "CI": ""}
    ) as at:
        notebook = nbformat.read(folder / name, as_version=4)
        last = next(n for n, cell in enumerate(notebook.cells) if cell.source.endswith(CHECK))
        shown = [cell for cell in notebook.cells[:last] if cell.cell_type == "code"][:7]
        answers = [nbformat.v4.new_code_cell(code + CHECK) for code in (WRONG, RIGHT)]
        notebook.cells = [notebook.cells[0], *shown, *answers]
        nbformat.write(notebook, folder / name)
        page.set_viewport_size({"width": 1280, "height": 3200})
        page.goto(at(f"lab/tree/{name}"))
        expect(page.get_by_role("menuitem", name="运行", exact=True)).to_be_visible(
            timeout=PATIENCE
        )
        page.get_by_text(re.compile(r"\| 空闲")).wait_for(timeout=PATIENCE)
        command(page, "notebook:run-all-cells")
        expect(page.get_by_role("heading", name="03 · 注意力")).to_be_visible()
        expect(page.get_by_role("group", name=zh("Attention calculator"))).to_be_visible()
        expect(page.get_by_text(zh(EXERCISES[ATTENTION].mistakes["no_root"]))).to_be_visible()
        expect(page.get_by_text(f"{ATTENTION}：通过")).to_be_visible()
    assert list((folder / "my_parts").glob(f"*{ATTENTION}*"))
