import io
import sys
from types import SimpleNamespace

import pytest

from minitx.cli import main


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run minitx in this process. A failure's `status` is the message that it would print."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["minitx", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    monkeypatch.chdir(tmp_path)
    return run
