"""A pytest plugin that keeps what the chapters show while nbval tests them, for the book.

nbval saves no notebook, and ignores updated and cleared outputs. So each message that it reads
also goes to nbclient, which builds the notebook as if it had executed the cell itself.
"""

import copy
import json
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest
import recordings
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionComplete
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, RunningKernel
from nbval.plugin import IPyNbFile, coalesce_streams
from translated_outputs import MESSAGES

# It binds no name, since a chapter's namespace must be as a learner's is.
_LOG = '__import__("runpy").run_path({!r})["log_to"]({!r})'


class _Kernel(RunningKernel):
    request = ""  # the id of the latest

    def execute_cell_input(self, cell_input: str, allow_stdin: bool | None = None) -> str:
        # With the history that nbval turns off: without it, a final semicolon hides no result.
        self.request = self.kc.execute(cell_input, allow_stdin=allow_stdin, stop_on_error=False)
        return self.request


class Chapter(IPyNbFile):
    """A notebook that runs in an empty folder, and is recorded if all its cells pass."""

    def setup(self) -> None:
        self.made_from = recordings.fingerprint(self.path)
        self.client = NotebookClient(copy.deepcopy(self.nb), record_timing=False)
        self.code = [i for i, cell in enumerate(self.nb.cells) if cell.cell_type == "code"]
        self.running = 0
        self.passed: list[int] = []

        # Not in chapters/, where it would read and write a developer's my_parts.
        scratch = TemporaryDirectory(ignore_cleanup_errors=True)
        self.addfinalizer(scratch.cleanup)
        (startup := Path(scratch.name, ".ipython/profile_default/startup")).mkdir(parents=True)
        self.log = startup / "messages.jsonl"
        script = str(Path(__file__).with_name("message_log.py"))
        (startup / "log.py").write_text(_LOG.format(script, str(self.log)), encoding="utf-8")
        with pytest.MonkeyPatch.context() as patch:
            # Kernels that share a history can find it locked, and print that.
            patch.setenv("IPYTHONDIR", str(Path(scratch.name, ".ipython")))
            patch.setenv("MINITX_LANG", "en")
            patch.setenv("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # such a bar needs a kernel
            patience = self.config.option.nbval_kernel_startup_timeout
            self.kernel = _Kernel(CURRENT_ENV_KERNEL_NAME, scratch.name, patience)
        self.addfinalizer(super().teardown)  # stops the kernel, and before its folder goes
        self.client.kc = self.kernel.kc
        about = self.kernel.kc.kernel_info(reply=True, timeout=patience)["content"]
        self.client.nb.metadata["language_info"] = about["language_info"]

    def get_kernel_message(self, timeout: float | None = None, stream: str = "iopub") -> Any:
        message = super().get_kernel_message(timeout, stream)
        if message["parent_header"].get("msg_id") == self.kernel.request:
            with suppress(CellExecutionComplete):
                cell = self.client.nb.cells[self.running]
                self.client.process_message(message, cell, self.running)
        return message

    def keep_messages(self) -> None:
        """Give the cell that has run the messages that it made, for the other editions."""
        if self.log.exists():
            lines = self.log.read_text(encoding="utf-8").splitlines()
            self.client.nb.cells[self.running].metadata[MESSAGES] = list(map(json.loads, lines))
            self.log.unlink()

    def teardown(self) -> None:
        if self.passed == self.code:
            for cell in (self.client.nb.cells[index] for index in self.code):
                # Only now, since nbclient finds an output to update by its position.
                cell.outputs = coalesce_streams(cell.outputs)
            self.client.set_widgets_metadata()
            recordings.save(self.path, self.client.nb, self.made_from)


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
    found = yield
    if file_path.parent != parent.config.rootpath / "chapters":
        return found
    return [
        Chapter.from_parent(parent, path=file_path) if isinstance(one, IPyNbFile) else one
        for one in found
    ]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: Any) -> Generator[None, None, None]:
    chapter = item.parent
    if not isinstance(chapter, Chapter):
        return (yield)
    chapter.running = chapter.code[item.cell_num]
    chapter.client.clear_before_next_output = False  # as nbclient does before each cell
    try:
        yield
        if chapter.timed_out:  # nbval interrupts the cell, and training ends cleanly at that
            pytest.fail("the cell took too long, and was interrupted", pytrace=False)
    except (Exception, pytest.fail.Exception):
        recordings.forget(chapter.path)  # an earlier success must not hide this from the book
        raise
    chapter.keep_messages()
    chapter.passed.append(chapter.running)
    return None
