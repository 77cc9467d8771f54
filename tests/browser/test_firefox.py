"""A sample of the built site in Firefox. tests/release has the pass over every page."""

import pytest

from tests.browser.firefox import END, ENTER, ESCAPE, RIGHT, shared_tab, tab  # noqa: F401
from tests.browser.pages import SITE, check_deck, check_page, open_in_firefox
from tests.serving import serve

pytestmark = pytest.mark.browser


def test_the_front_page_a_chapter_and_its_slides_work(tab):
    check_page(tab, "book/index.html", 1280)
    tab.click('[data-key="head 0 2"]')
    tab.until("all('.mtx-heading').some((e) => e.textContent === 'Layer 0, head 2')")

    check_page(tab, "chapters/03-attention.html", 390)
    assert tab.evaluate("all('mjx-container').length") > 10

    check_deck(tab, "03")
    tab.evaluate("Reveal.slide(Reveal.getSlides().findIndex((s) => s.querySelector('.mtx-plane')))")
    weights, place = "all('[data-value=weight]').map((e) => e.textContent)", "Reveal.getIndices()"
    before = tab.evaluate(weights), tab.evaluate(place)
    tab.click("section.present [type=range]")
    tab.type(END)
    assert tab.evaluate(weights) != before[0] and tab.evaluate(place) == before[1]
    tab.type(ESCAPE + RIGHT)
    assert tab.evaluate(place) != before[1]


def test_the_playground_translates_as_python_does(tab, translator):
    german = "Ein Mädchen zieht eine rote Jacke an."
    with serve(SITE) as address:
        tab.open(f"{address}/book/playground.html")
        tab.click(".mtx button")
        tab.until("all('.mtx [type=text]:focus').length")
    tab.type(german + ENTER)
    tab.until(f"all('.mtx option').some((option) => option.text === {german!r})")
    shown = tab.evaluate("all('[data-value=translation]').map((e) => e.textContent)")
    assert shown == translator.translate([german], beam_size=1)


def test_an_exercise_is_checked_in_the_page(tab):
    with serve(SITE) as address:
        tab.open(f"{address}/chapters/03-attention.html")
        tab.click('[data-key="check"]')
        tab.until("all('.mtx-verdict').length")
    shown = tab.evaluate("all('.mtx-verdict b').map((e) => e.textContent)")
    assert shown == ["softmax: not attempted."]


def test_a_script_that_fails_is_noticed(tab):
    open_in_firefox(tab, "book/glossary.html")
    tab.evaluate("new Promise((done) => { setTimeout(() => missing()); setTimeout(done, 100); })")
    assert "missing is not defined" in tab.problems.pop()
