"""Keep each language's catalogues in step with the English."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "minitx"
LOCALE = PACKAGE / "locale"
