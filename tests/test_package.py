import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder

from tests.notebooks import CHAPTERS, ROOT


def test_importing_minitx_loads_no_plotting_or_jupyter():
    code = "import sys, minitx; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "torch" in loaded
    assert not {"matplotlib", "IPython", "anywidget", "transformers", "onnx"} & set(loaded)


def test_the_wheel_carries_chapters_results_widgets_and_models(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    bundled = [*CHAPTERS.values(), *ROOT.glob("chapters/images/*")]
    bundled += ROOT.glob("experiments/results/*")
    own = [p for p in ROOT.glob("minitx/**/*.*") if "__pycache__" not in p.parts]
    assert {f"minitx/_bundled/{p.relative_to(ROOT).as_posix()}" for p in bundled} <= names
    assert {p.relative_to(ROOT).as_posix() for p in own} <= names
