"""The playground on the built site, the queue's simulation, and the server's own pages."""

import pytest
from playwright.sync_api import expect

from benchmarks.serving import minitx_serve
from minitx import viz
from tests.browser.driving import choose, number, press, readout, slide
from tests.browser.pages import SITE
from tests.serving import serve

pytestmark = pytest.mark.browser
LOAD = "Load the model (23 MB)"
ODD = [
    "Ein <pad> Hund <b>rennt</b>...",
    "  Zwei\tMa\u0308nner\u00a0(alt) – „groß“!? ",
    "Ein Fuß\u00adball 😀😀 für 3,50 € im 公园.",
    "T-Shirt's ▁weiß\u200b \u0085 a\u2028b",
]


def translate(widget, sentence):
    options = widget.get_by_role("combobox", name="Sentence", exact=True).locator("option")
    before = options.count()
    widget.get_by_role("textbox").fill(sentence)
    press(widget, "Translate")
    expect(options).to_have_count(before + 1, timeout=30_000)


def tokens(widget, side):
    options = widget.get_by_role("combobox", name=side, exact=True).locator("option")
    return [text.split("  ", 1)[1] for text in options.all_text_contents()]


def test_the_browser_translates_as_python_does(page, translator, captions):
    sentences = [text for text, _ in captions[:50]] + ODD
    fetched = []
    page.on("request", lambda r: "_static/playground/" in r.url and fetched.append(r.url))
    with serve(SITE.parent) as address:
        page.goto(f"{address}/html/book/playground.html")
        widget = page.get_by_role("group", name="Playground")
        expect(widget.get_by_role("button", name=LOAD)).to_be_visible()
        assert not fetched
        press(widget, LOAD)
        expect(widget.get_by_role("textbox")).to_be_focused(timeout=60_000)
    files = [SITE / "_static/playground" / url.rpartition("/")[2].split("?")[0] for url in fetched]
    assert round(sum(path.stat().st_size for path in files) / 1e6) == 23

    for sentence, expected in zip(sentences, translator.translate(sentences, 1), strict=True):
        translate(widget, sentence)
        source = translator.batch([sentence], [""]).source[0]
        assert tokens(widget, "Key") == translator.tokenizer.tokens(source)
        assert readout(widget, "translation").text_content() == expected

    # The first example was recorded by Python, so the page's own numbers must equal its.
    translate(widget, "Ein Hund rennt durch den Schnee.")
    for kind in ("Encoder self-attention", "Decoder self-attention", "Cross-attention"):
        press(widget, kind)
        found = []
        for example in (0, len(sentences) + 2):
            for label, index in {"Sentence": example, "Query": 3, "Key": 2}.items():
                choose(widget, label, index)
            found.append([number(widget, name) for name in ("score", "softmax")])
        assert found[1] == pytest.approx(found[0], abs=0.015)

    for sentence, words in {"\u200b": "is empty", "Hund " * 81: "limit is 80"}.items():
        widget.get_by_role("textbox").fill(sentence)
        press(widget, "Translate")
        expect(widget).to_contain_text(words)

    translate(widget, "😀😀")
    expect(widget.get_by_role("alert")).to_contain_text("never seen some characters of “😀😀”")

    # Both at once, so that the short one is asked while the long one is still running.
    sentences = ["Ein Mann mit einem Hut und eine Frau mit einem Hund " * 3, "Ein Hund rennt."]
    options = widget.get_by_role("combobox", name="Sentence", exact=True).locator("option")
    send = "(box, texts) => texts.forEach((text) => (box.value = text) && box.form.requestSubmit())"
    widget.get_by_role("textbox").evaluate(send, sentences)
    expect(options.last).to_have_text(sentences[1], timeout=30_000)
    translate(widget, sentences[0] + "im Park.")  # longer yet, so the first has ended too
    assert options.all_text_contents()[-2] == sentences[1]
    expect(widget.get_by_role("alert")).to_have_count(0)


def test_from_a_file_it_says_why_and_shows_the_recorded_examples(page):
    page.goto((SITE / "book/playground.html").as_uri())
    widget = page.get_by_role("group", name="Playground")
    expect(widget).to_contain_text("opened from a file")
    expect(widget.get_by_role("button", name=LOAD)).to_have_count(0)
    expect(readout(widget, "translation")).to_contain_text("dog")


def test_a_download_shows_its_progress_and_a_broken_one_can_be_repeated(page):
    held = []
    page.route("**/onnxruntime.wasm*", lambda route: held.append(route), times=1)
    with serve(SITE) as address:
        page.goto(f"{address}/chapters/23-deployment.html")
        widget = page.get_by_role("group", name="Playground")
        with page.expect_request("**/onnxruntime.wasm*"):
            press(widget, LOAD)
        assert 0.2 < float(widget.get_by_role("progressbar").get_attribute("value")) < 0.5
        held[0].fulfill(body="cut short")
        expect(widget).to_contain_text("did not load")
        expect(readout(widget, "translation")).to_contain_text("dogs")
        press(widget, LOAD)
        expect(widget.get_by_role("textbox")).to_be_visible(timeout=60_000)


def test_the_queue_agrees_with_a_calculation_by_hand(show):
    widget = show(viz.BatchingQueue(fixed=10, each=1))
    slide(widget, "Requests per second", "10")
    assert [number(widget, name) for name in ("throughput", "batch")] == [91, 1]
    expect(readout(widget, "median")).to_have_text("11 ms")
    slide(widget, "Maximum wait", "20 ms")
    slide(widget, "Maximum batch size", "32")
    assert number(widget, "throughput") == 762
    expect(readout(widget, "median")).to_have_text("31 ms")

    # Always busy, so n = 0.5 × (10 + n) arrive during a batch of n.
    slide(widget, "Maximum wait", "0 ms")
    slide(widget, "Requests per second", "500")
    assert number(widget, "batch") == pytest.approx(10, abs=0.4)
    slide(widget, "Maximum batch size", "8")
    expect(widget).to_contain_text("grows without limit")


@pytest.fixture(scope="module")
def server():
    with minitx_serve() as (address, _):
        yield address


def send(page, text):
    page.get_by_role("textbox").fill(text)
    page.get_by_role("button").click()


def test_the_servers_page_says_what_is_wrong_with_the_text(page, server):
    page.goto(server)
    output, alert = page.locator("output"), page.get_by_role("alert")
    send(page, "Ein Hund rennt.\n\n😀😀 公园")
    expect(alert).to_contain_text("Line 3 has characters that the model has never seen: 😀公园.")
    expect(alert.locator("p")).to_have_count(1)
    expect(output).to_contain_text("dog")
    for blank in ("", " \n \u200b"):
        send(page, blank)
        expect(alert).to_have_text("The box is empty; type a sentence.")
        expect(output).to_be_empty()

    send(page, "Ein Hund.\nEine Katze.\n" + "a" * 1001)
    expect(alert).to_contain_text("line 3 has 1,001 characters")
    send(page, "Ein Hund.\n" * 65)
    expect(alert).to_contain_text("there are 65 lines, and the limit is 64")

    # Chromium logs a status of 400 or more as an error, which would fail the test.
    def refuse_quietly(route):
        route.fulfill(response=route.fetch(post_data={"sentences": 7}), status=300)

    page.route("**/translate", refuse_quietly)
    send(page, "Ein Hund.")
    expect(alert).to_contain_text("Nothing was translated: sentences: Input should be")


def test_on_the_servers_page_an_earlier_answer_never_replaces_a_later_one(page, server):
    page.route("**/translate", lambda route: None, times=1)  # this answer takes its time
    page.goto(server)
    with page.expect_request("**/translate") as first:
        send(page, "Ein Mann liest ein Buch.")
    with page.expect_event("requestfailed") as dropped:
        send(page, "Ein Hund rennt.")
    assert dropped.value == first.value
    expect(page.locator("output")).to_contain_text("dog")
    expect(page.get_by_role("alert")).to_be_empty()


def test_the_servers_page_and_its_docs_need_nothing_from_outside(page, server):
    page.goto(server)
    send(page, "Zwei Kinder spielen im Schnee.")
    expect(page.locator("output")).to_have_text("Two children are playing in the snow.")
    page.get_by_role("link", name="The API").click()
    page.get_by_text("/translate", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("through the snow")
