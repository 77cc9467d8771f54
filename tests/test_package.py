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


def test_the_model_the_searches_and_the_checker_need_only_torch_and_load_one_chapter(tmp_path):
    code = """
import sys, sysconfig, torch, jaxtyping
sysconfig.get_paths()
before = {name.partition(".")[0] for name in sys.modules}
import minitx.nn, minitx.decoding
from minitx import exercises
from minitx.exercises.catalogue import EXERCISES, in_translator

assert exercises.check("softmax", lambda s: (s - s.logsumexp(-1, keepdim=True)).exp())
print(*sorted(name.split(".")[-1] for name in sys.modules if ".catalogue." in name))
for name in filter(in_translator, EXERCISES):
    assert "own" in exercises.check(name, EXERCISES[name].reference).message, name
ours = {name for name in sys.modules if name.startswith("minitx")}
print(*sorted({name.partition(".")[0] for name in sys.modules} - before - sys.stdlib_module_names))
print(*sorted(ours & {"minitx.families", "minitx.storage", "minitx.translator", "minitx.viz"}))
"""
    said = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path)
    assert said.splitlines() == ["attention samples", "minitx", ""]


def test_the_folders_that_came_with_import_minitx_are_still_its_attributes():
    code = "import minitx; print(minitx.training.Plan.seed, hasattr(minitx, 'nothing'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0 False\n"


def test_the_wheel_carries_chapters_results_widgets_and_models(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    bundled = [*CHAPTERS.values(), *ROOT.glob("chapters/images/**/*.svg")]
    bundled += [ROOT / "chapters/glossary.md", ROOT / "chapters/names.md"]
    bundled += ROOT.glob("experiments/results/*")
    own = [p for p in ROOT.glob("minitx/**/*.*") if not {"__pycache__", "locale"} & {*p.parts}]
    # Only the site needs the catalogues of the docs.
    own += [*ROOT.glob("minitx/locale/*/*/minitx.po"), *ROOT.glob("minitx/locale/*/*/chapters/*")]
    assert {f"minitx/_bundled/{p.relative_to(ROOT).as_posix()}" for p in bundled} <= names
    assert {p.relative_to(ROOT).as_posix() for p in own} <= names
