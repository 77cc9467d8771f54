"""How long the attention explorer takes to redraw 64 tokens, beside seaborn on one such head."""

import io
import shutil
import time
from statistics import median

import torch
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import minitx
from minitx import viz

_TOKENS, _REPEATS = 64, 21
# From the click until the frame is painted: the task after an animation frame runs after paint.
_TIME_CLICKS = """async ([keys, repeats]) => {
    const times = [];
    for (let i = 0; i < repeats; i++) {
        await new Promise(requestAnimationFrame);
        const started = performance.now();
        document.querySelector(`[data-key="${keys[i % 2]}"]`).click();
        await new Promise((painted) => setTimeout(painted));
        times.push(performance.now() - started);
    }
    return times;
}"""


def _seaborn_milliseconds() -> float:
    started, drawing, tokens = time.perf_counter(), Figure(), ["Hund"] * _TOKENS
    viz.plot_attention(torch.rand(_TOKENS, _TOKENS), tokens, tokens, drawing.add_subplot())
    drawing.savefig(io.BytesIO(), format="png")
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    translator = minitx.Translator.load()
    german, english = (
        translator.tokenizer.decode(translator.tokenizer.encode(text * 20)[: _TOKENS - 1])
        for text in ("Ein Hund rennt durch den Schnee. ", "A dog runs through the snow. ")
    )
    explorer = viz.AttentionExplorer(translator, [german], [english])
    assert {len(explorer.data["examples"][0][side]) for side in ("source", "target")} == {_TOKENS}
    peer = median(_seaborn_milliseconds() for _ in range(5))
    print(f"seaborn, one head: {peer:.0f} ms")

    changes = {"head": ["head 0 0", "head 1 2"], "kind": ["kind encoder", "kind cross"]}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(explorer.to_html())
        for view in ("matrix", "lines"):
            page.locator(f'[data-key="view {view}"]').click()
            for change, keys in changes.items():
                taken = median(page.evaluate(_TIME_CLICKS, [keys, _REPEATS]))
                print(f"{view}, another {change}: {taken:.0f} ms, {taken / peer:.2f} of seaborn's")


if __name__ == "__main__":
    main()
