"""Does the work before the first step grow in proportion to the corpus?"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from minitx.data import multi30k


def _measure(pairs: list[tuple[str, str]], copies: int, folder: Path) -> tuple[float, int]:
    table = folder / f"{copies}.tsv"
    with table.open("w", encoding="utf-8") as file:
        for copy in range(copies):
            for pair in pairs:
                # Each copy has long words of its own, as a larger corpus would.
                sides = ([w + "q" * copy * (len(w) > 8) for w in side.split()] for side in pair)
                print(*map(" ".join, sides), sep="\t", file=file)
    command = [sys.executable, "-m", "minitx", "train", "--steps", "1", "--data", str(table)]
    started = time.perf_counter()
    with subprocess.Popen([*command, "--out", str(folder / str(copies))]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss // 1024


def main() -> None:
    pairs = multi30k("train")
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 3, 10):
            seconds, megabytes = _measure(pairs, copies, Path(folder))
            print(f"{copies * len(pairs):7,} pairs: {seconds:4.1f} s, {megabytes:,} MB")


if __name__ == "__main__":
    main()
