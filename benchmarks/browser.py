"""Checks and translations on the built site, in Chromium, beside the same calls under real torch.

make book && python -m benchmarks.browser
"""

import contextlib
import io
import shutil
import statistics
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page, sync_playwright

from minitx import exercises
from minitx.exercises.catalogue import EXERCISES, in_translator
from minitx.exercises.kept_parts import printed_solutions

_ROOT = Path(__file__).parents[1]
_SENTENCES = ["Eine Frau, die einen roten Hut trägt, liest ein Buch.", "Zwei Hunde spielen."]


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


def _seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        work()
    return time.perf_counter() - start


def _press(frame: Locator, expected: str) -> None:
    frame.get_by_role("button").first.click()
    frame.get_by_text(expected).first.wait_for(timeout=300_000)


def _measure(page: Page, address: str) -> dict[str, list[tuple[float, float]]]:
    """Pairs of seconds, in the page and under torch."""
    times: dict[str, list[tuple[float, float]]] = {}
    names: dict[str, Any] = {}
    exec("import math, torch, minitx; from torch import nn; from minitx import *", names)
    for chapter in sorted(_ROOT.glob("chapters/*.ipynb"))[1:12]:
        page.goto(f"{address}/chapters/{chapter.stem}.html")
        own = {
            n: c
            for n, c in printed_solutions().items()
            if EXERCISES[n].chapter_key == chapter.name[:2]
        }
        for place, (name, code) in enumerate(own.items()):
            exec(code, names)
            frame = page.get_by_role("group", name=f"Exercise {name}", exact=True)
            frame.get_by_role("textbox").press("ControlOrMeta+a")
            page.keyboard.insert_text(f'{code}\nexercises.check("{name}", {name})')
            page.wait_for_timeout(8000 if times and not place else 0)  # a reader types for longer
            ours = _seconds(partial(_press, frame, f"{name}: passed."))
            kind = "a check" if times else "the first check, with the download from loopback"
            times.setdefault(kind, []).append(
                (ours, _seconds(partial(exercises.check, name, names[name])))
            )
        parts = {name: names[name] for name in own if in_translator(name)}
        kind, cells, given = (
            "a chapter's translation",
            page.get_by_role("group", name="Run in the"),
            (),
        )
        if chapter.name[:2] == "11":
            parts = {name: names[name] for name in EXERCISES if in_translator(name)}
            kind, given = "the translator on all parts", (_SENTENCES,)  # type: ignore[assignment]
        if cells.count():
            ours = _seconds(partial(_press, cells.last, "The translations are the same."))
            times.setdefault(kind, []).append(
                (ours, _seconds(partial(exercises.translate_with, parts, *given)))
            )
    return times


def main() -> None:
    handler = partial(_Quiet, directory=str(_ROOT / "book/_build/html"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        times = _measure(page, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
    for kind, pairs in times.items():
        ours, real = zip(*pairs, strict=True)
        middle = statistics.median(ours)
        ratio = middle / statistics.median(real)
        print(f"{kind}, {len(pairs)} times: median {middle:.2f} s, longest {max(ours):.2f} s")
        print(f"  {ratio:.0f} times as long as under PyTorch")


if __name__ == "__main__":
    main()
