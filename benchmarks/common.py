"""What the benchmarks share. Each module of timings has `run() -> list[Row]`."""

import os
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PUBLIC_DATA = Path(os.environ.get("ABDUCE_PUBLIC_DATA", ROOT.parent / "shared" / "data"))


GROWTH = "Growth", "Against a tenth of the input"
OVERHEAD = "Overhead", "Times the baseline"
SPEED_UP = "Speed-up", "Gain"
TABLES = GROWTH, OVERHEAD, SPEED_UP
"""Each one's title, and what its last column means."""


class Row(NamedTuple):
    """One line of a table: abduce beside a peer or baseline measured in the same run."""

    job: str
    abduce: str
    baseline: str
    ratio: str
    table: tuple[str, str] = OVERHEAD
