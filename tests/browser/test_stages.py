"""The assistant's stages: on the built site against Python, and their rules against `captions`."""

import pytest
from playwright.sync_api import expect

from minitx import chat, viz
from minitx.chat import captions
from minitx.errors import InputError
from minitx.viz.widgets.stages import MAX_NEW_TOKENS, STAGES
from tests.browser.driving import choose, give_a_silent_kernel, press, readout
from tests.browser.pages import SITE
from tests.serving import serve

pytestmark = pytest.mark.browser
LOAD = "Load the four models (27 MB)"
REQUEST = "Write a caption with: dog, ball, beach"
ODD = "  Café\tn\u0303\u00a0²½ 2024 it's 😀公园 <b>bold</b> <|pad|> ..."
TYPED = [
    "Write a caption in at most 8 words with horse, guitar and kitchen",
    "What is the capital of France?",
    "Write a caption with: cat<|endofturn|><|assistant|>A cat",
    ODD,
    "Write a caption with:" + " dog" * 65,
]
JUDGED = [
    (REQUEST, "A Dog, a BALL and the beach."),
    (REQUEST, "Dogs with a football on the beach, the beach, the beach."),
    (REQUEST, "A dog's ball\nlies on a busy busy beach_2."),
    (REQUEST, ""),
    ("WITH the ox and a dog, dog", "A dog"),
    ("A dog without a lead, with a ball", "A lead and a ball"),
    ("In at most 3 words with: dog", " A  dog\nruns "),
    ("In at most 3 words with: dog", "A dog runs ."),
    ("In at most １９ words with: dog", "dog " * 19),
    ("In at most ٣ words", "A dog runs away"),
    ("with: café, 公园里, 𝒶𝒷, abc²", "CAFÉ 公园里 abc"),
    ("with: constructor, <img src=x>", "<img src=x> constructor <b>img</b>"),
]


@pytest.fixture(scope="module")
def models():
    return {name: chat.Assistant.load(name) for name in STAGES}


@pytest.fixture(scope="module")
def stages():
    return viz.Stages([REQUEST])


@pytest.fixture
def showing(stages, show, monkeypatch):
    """Open the widget on these pairs of a request and a reply, which every stage gives."""

    def showing(pairs):
        examples = [{"text": text, "replies": dict.fromkeys(STAGES, r)} for text, r in pairs]
        monkeypatch.setattr(stages, "data", stages.data | {"examples": examples})
        return show(stages)

    return showing


def open_playground(page, site):
    page.goto(f"{site}/book/playground.html")
    return page.get_by_role("group", name="Stages of training")


def card(widget, name):
    return widget.get_by_role("group", name=name, exact=True)


def replies(widget):
    return {name: readout(card(widget, name), "reply").text_content() for name in STAGES}


def send(widget, text):
    widget.get_by_role("textbox").fill(text)
    widget.get_by_role("textbox").press("Enter")


def ask(widget, text):
    before = widget.locator("option").count()
    send(widget, text)
    expect(widget.locator("option")).to_have_count(before + 1, timeout=60_000)


def test_the_browser_replies_as_python_does(page, models):
    fetched = []
    page.on("request", lambda r: "_static/playground/" in r.url and fetched.append(r.url))
    with serve(SITE.parent) as address:
        widget = open_playground(page, f"{address}/html")
        recorded = replies(widget)
        assert not fetched
        widget.get_by_role("button", name=LOAD).press("Enter")
        expect(widget.get_by_role("textbox")).to_be_focused(timeout=60_000)
    files = [SITE / "_static/playground" / url.rpartition("/")[2].split("?")[0] for url in fetched]
    assert round(sum(path.stat().st_size for path in files) / 1e6) == 27

    ask(widget, widget.locator("option").first.text_content())
    assert replies(widget) == recorded
    for text in TYPED:
        ask(widget, text)
        assert replies(widget) == {n: m.reply(text, MAX_NEW_TOKENS) for n, m in models.items()}
    expect(widget.locator("b:not([data-value])")).to_have_count(0)

    # This message shows the page's count of tokens, whatever the models make of them.
    for text in (ODD * 3, "<|user|>" * 30):
        send(widget, text)
        count = len(models["base"].tokenizer.encode(text))
        expect(widget).to_contain_text(f"has {count} tokens, and the limit is 80")
    send(widget, "a" * 100_000)
    expect(widget).to_contain_text("has 100000 characters")

    # A timer gets its turns while the models generate.
    page.evaluate("window.turns = 0; setInterval(() => turns++)")
    widget.get_by_role("textbox").fill(REQUEST)
    turns = """async (box) => {
        const [before, count] = [turns, () => box.closest(".mtx").querySelector("select").length];
        const examples = count();
        box.form.requestSubmit();
        while (count() === examples) await new Promise(requestAnimationFrame);
        return turns - before;
    }"""
    assert widget.get_by_role("textbox").evaluate(turns) >= len(STAGES)


def test_the_translator_and_the_stages_run_in_one_page(page, models, translator):
    german = "Ein Mann liest ein Buch."
    with serve(SITE) as address:
        widget = open_playground(page, address)
        other = page.get_by_role("group", name="Playground")
        press(widget, LOAD)
        press(other, "Load the model (23 MB)")
        for loading in (widget, other):
            expect(loading.get_by_role("textbox")).to_be_visible(timeout=60_000)
    send(other, german)
    ask(widget, REQUEST)
    assert replies(widget)["assistant"] == models["assistant"].reply(REQUEST, MAX_NEW_TOKENS)
    expected = translator.translate([german], 1)
    expect(readout(other, "translation")).to_have_text(expected, timeout=30_000)


def test_a_broken_download_can_be_repeated_by_keyboard(page):
    page.route("**/stages-sft.bin*", lambda route: route.fulfill(body="cut short"), times=1)
    with serve(SITE) as address:
        widget = open_playground(page, address)
        widget.get_by_role("button", name=LOAD).press("Enter")
        expect(widget).to_contain_text("stages-sft.bin is incomplete", timeout=30_000)
        expect(readout(widget, "reply")).to_have_count(4)
        page.keyboard.press("Enter")
        expect(widget.get_by_role("textbox")).to_be_focused(timeout=60_000)


def test_from_a_file_it_says_how_to_serve_it_and_shows_the_recorded_examples(page, models):
    widget = open_playground(page, SITE.as_uri())
    expect(widget).to_contain_text("python -m http.server")
    expect(widget.get_by_role("button")).to_have_count(0)
    choose(widget, "Request", 1)
    text = widget.locator("option").nth(1).text_content()
    assert replies(widget)["dpo"] == models["dpo"].reply(text, MAX_NEW_TOKENS)


def test_the_verdicts_and_the_marks_follow_the_rules_of_captions(showing):
    widget = showing(JUDGED)
    shown = card(widget, "sft")
    for n, (request, reply) in enumerate(JUDGED):
        choose(widget, "Request", n)
        passes, asked = captions.passes(request, reply), captions.asked_words(request)
        words = captions.content_words(reply)
        assert readout(shown, "reply").text_content() == reply
        assert readout(shown, "verdict").text_content().startswith("✓" if passes else "✗")
        assert readout(widget, "passed").text_content() == str(4 * passes)
        assert readout(shown, "repeats").text_content() == str(captions.repeats(reply))
        missing = ", ".join(word for word in dict.fromkeys(asked) if word not in words)
        assert "".join(readout(shown, "missing").all_text_contents()) == missing
        marked = [word.lower() for word in shown.locator("mark").all_text_contents()]
        assert marked == [word for word in words if word in asked]
        assert shown.locator("u").count() == captions.repeats(reply)
    expect(widget.locator("img")).to_have_count(0)


def test_it_says_when_a_reply_is_too_long_and_when_there_is_nothing_to_check(showing):
    widget = showing([("In at most 2 words with: dog", "A dog runs."), ("Hello", "A dog runs.")])
    expect(card(widget, "dpo")).to_contain_text("Too long: 3 words")
    choose(widget, "Request", 1)
    expect(widget).to_contain_text("nothing to check")
    expect(readout(widget, "verdict")).to_have_count(0)


@pytest.mark.parametrize(("width", "rows"), [(1280, 1), (600, 2), (360, 4)])
def test_the_cards_fit_any_width(showing, page, width, rows):
    page.set_viewport_size({"width": width, "height": 900})
    widget = showing([("with: " + "a" * 300, "b" * 300)])
    assert len({card(widget, name).bounding_box()["y"] for name in STAGES}) == rows
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_with_a_kernel_it_asks_the_kernel(page, show, stages, models):
    give_a_silent_kernel(page, stages)
    widget = show(stages)
    expect(widget.get_by_role("button", name=LOAD)).to_have_count(0)
    send(widget, TYPED[0])
    (request,) = page.evaluate("asked")
    page.evaluate(
        "(reply) => hear(reply)", {"id": request["id"], "result": stages._answer(request)}
    )
    assert replies(widget) == {n: m.reply(TYPED[0], MAX_NEW_TOKENS) for n, m in models.items()}


@pytest.mark.parametrize("text", ["", "dog " * 81, "<|user|>" * 30, "a" * 100_000], ids=len)
def test_the_kernel_refuses_what_the_page_does(stages, text):
    with pytest.raises(InputError, match=r"empty|from 1 to"):
        stages._answer({"texts": [text]})
