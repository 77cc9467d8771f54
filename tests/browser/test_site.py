"""Every page that `make book` built."""

import json
import re

import pytest
from glossary import terms
from playwright.sync_api import expect

from tests.browser.pages import FILES, PAGES, SITE
from tests.notebooks import CHAPTERS, ROOT, cells
from tests.serving import serve

pytestmark = pytest.mark.browser
AXE = """async () => (await axe.run("article.bd-article", {preload: false})).violations
    .filter(v => ["serious", "critical"].includes(v.impact))
    .flatMap(v => v.nodes.slice(0, 3).map(n => `${v.id}: ${n.html.slice(0, 150)}`))"""

# Formulas and tables that go on past their box, with no words above them that say so.
CUT = """() => [...document.querySelectorAll("div.math, .pst-scrollable-table-container")]
    .filter(box => [box, ...box.children].some(e => e.scrollWidth > e.clientWidth + 2))
    .filter(box => !getComputedStyle(box, "::before").content.includes("Scroll"))"""


def open_page(page, address):
    page.goto(address)
    page.evaluate("window.MathJax?.startup?.promise.then(() => document.fonts.ready).then(() => 0)")
    expect(page.locator(".mtx:not(.mtx-live)")).to_have_count(
        page.locator("[id^=mtx-][data-state]").count()
    )


def work_the_controls(widget):
    for slider in widget.get_by_role("slider").all():
        for key in ("End", "Home", "ArrowRight"):
            slider.press(key)
    for role in ("checkbox", "button"):
        if (control := widget.get_by_role(role, disabled=False)).count():
            control.last.press("Space")


def test_the_contents_list_every_chapter():
    assert {f"chapters/{path.name}" for path in CHAPTERS.values()} <= set(FILES)


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_a_page_works_from_a_file(page, name, scheme, width):
    assert (SITE / name).stat().st_size < 2_000_000
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    open_page(page, (SITE / name).as_uri())
    expect(page.locator("html")).to_have_attribute("data-theme", scheme)
    expect(page.locator('link[href*="course.css"]')).to_have_count(1)
    expect(page.locator(".math:not(:has(mjx-container)), mjx-merror")).to_have_count(0)
    expect(page.locator(".output.stderr, .output.traceback")).to_have_count(0)

    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    page.evaluate("document.getAnimations().forEach((a) => a.cancel())")  # a fold fades in
    page.add_script_tag(path=ROOT / "node_modules/axe-core/axe.min.js")
    assert page.evaluate(AXE) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.wait_for_function(f"({CUT})().length === 0")
    for widget in page.locator(".mtx").all():
        work_the_controls(widget)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_front_page_has_a_live_widget(page):
    open_page(page, (SITE / PAGES[0]).as_uri())
    expect(page.get_by_role("group", name="Attention explorer")).to_be_visible()


def test_the_reference_gives_the_standard_names_and_not_the_former_ones():
    text = (SITE / "book/api.html").read_text(encoding="utf-8")
    for new, old in [
        ("families.mask_tokens", "families.disguise"),
        ("families.MaskedLM.mask", "families.MaskedLM.hide"),
        ("probes.ablate_heads", "probes.switch_off"),
        ("viz.NextTokenProbabilities", "viz.NextTokenOdds"),
        ("data.Tokenizer.tokens", "data.Tokenizer.pieces"),
    ]:
        assert f'id="minitx.{new}"' in text and f'id="minitx.{old}"' not in text


def test_on_a_phone_the_menu_leads_to_a_chapter(page):
    page.set_viewport_size({"width": 390, "height": 800})
    open_page(page, (SITE / PAGES[0]).as_uri())
    page.locator(".primary-toggle:visible").click()
    page.get_by_role("link", name="04 · Masks").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Masks")


def test_on_a_phone_the_drawer_closes_on_the_section_that_was_tapped(page):
    page.set_viewport_size({"width": 390, "height": 800})
    open_page(page, (SITE / "chapters/02-embeddings-and-positions.html").as_uri())
    page.locator(".secondary-toggle:visible").click()
    page.get_by_role("dialog").get_by_role("link", name="Summary").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("heading", name="Summary")).to_be_in_viewport()


@pytest.mark.parametrize("width", [390, 1280])
def test_a_term_shows_its_meaning_on_hover_and_leads_to_the_glossary(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    open_page(page, (SITE / "chapters/03-attention.html").as_uri())
    term = page.locator("a.term[href$='#softmax']")
    term.hover()
    expect(page.get_by_role("tooltip")).to_have_text(terms()["softmax"].meaning)
    expect(page.get_by_role("tooltip")).to_be_in_viewport(ratio=1)
    term.click()
    expect(page.get_by_role("heading", name=re.compile("^softmax#?$"))).to_be_in_viewport()


def test_every_terms_link_finds_its_entry():
    entries = set(
        re.findall(r'<section id="(.*?)"', (SITE / "book/glossary.html").read_text("utf-8"))
    )
    text = "".join(page.read_text("utf-8") for page in SITE.glob("chapters/*.html"))
    wanted = set(re.findall(r'glossary\.html#(.*?)"', text))
    assert len(wanted) > 100 and wanted <= entries


def test_answers_and_the_packages_source_wait_until_the_reader_asks(page):
    open_page(page, (SITE / "chapters/03-attention.html").as_uri())
    first = page.get_by_text("At the origin every score is zero")
    plot = page.get_by_role("img", name="Unscaled, entropy")
    source = page.get_by_text("# minitx/nn/attention.py")
    for hidden in (first, plot, source):
        expect(hidden).to_be_hidden()
    expect(page.get_by_role("group", name="Attention calculator")).to_be_visible()
    page.get_by_text("Show the answer").first.click()
    expect(first).to_be_visible()
    expect(plot).to_be_hidden()
    page.get_by_label("Show all answers").check()
    expect(plot).to_be_visible()
    expect(source).to_be_hidden()
    page.get_by_text("Show the package's source").click()
    expect(source).to_be_visible()


def test_a_formula_says_to_scroll_only_while_it_is_too_wide(page):
    open_page(page, (SITE / "chapters/02-embeddings-and-positions.html").as_uri())
    page.set_viewport_size({"width": 240, "height": 800})
    expect(page.locator(".math.too-wide").first).to_be_visible()
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(page.locator(".math.too-wide")).to_have_count(0)


@pytest.mark.parametrize(
    ("path", "sign"),
    [
        (["Math Settings", "Math Renderer", "SVG"], "mjx-container > svg"),
        (["Accessibility", "Activate"], "mjx-container [data-semantic-speech*='StartRoot']"),
        (["Accessibility", "Collapsible Math"], "mjx-container mjx-maction"),
    ],
)
def test_a_choice_in_a_formulas_menu_holds_on_later_pages(page, path, sign):
    open_page(page, (SITE / "chapters/02-embeddings-and-positions.html").as_uri())
    page.locator("div.math mjx-container").first.click(button="right")
    for label in path[:-1]:
        page.locator(".CtxtMenu_MenuItem", has_text=label).hover()
    page.locator(".CtxtMenu_MenuItem", has_text=path[-1]).click()
    expect(page.locator(sign).first).to_be_attached(timeout=30_000)
    page.goto((SITE / "chapters/03-attention.html").as_uri())
    expect(page.locator(sign).first).to_be_attached(timeout=30_000)
    expect(page.locator(".math:not(:has(mjx-container)), mjx-merror")).to_have_count(0)
    open_page(page, (SITE / "slides/03-attention.html").as_uri())
    expect(page.locator(".math:not(:has(svg))")).to_have_count(0)


def test_the_reference_describes_every_field(page):
    page.goto((SITE / "book/api.html").as_uri())
    expect(page.locator('[id="minitx.deploy.Settings.beam_size"] + dd')).to_contain_text("greedy")
    bare = page.locator("dl.py.attribute").filter(has_not=page.locator("dd p"))
    assert bare.all_text_contents() == []
    expect(page.get_by_text("Alias for field")).to_have_count(0)


def test_search_finds_a_chapter_from_a_file(page):
    open_page(page, (SITE / PAGES[0]).as_uri())
    page.locator(".search-button-field:visible").click()
    page.keyboard.type("smoothing\n")
    page.locator("#search-results").get_by_role("link", name="10 · Training").first.click()
    expect(page.get_by_role("heading", name="Label smoothing")).to_be_visible()


def test_under_a_sub_path_the_front_page_leads_to_a_chapter_and_its_notebook(page):
    with serve(SITE.parents[1]) as address:
        page.goto(f"{address}/_build/html/")
        page.locator("article").get_by_role("link", name="03", exact=True).first.click()
        expect(page.get_by_role("group", name="Attention calculator")).to_be_visible()
        expect(page.locator("mjx-container").first).to_be_visible()
        link = page.locator("a.btn-download-source-button").evaluate("a => a.href")
        notebook = json.loads(page.request.get(link).body())
    assert ["".join(cell["source"]) for cell in notebook["cells"]] == cells("03")
