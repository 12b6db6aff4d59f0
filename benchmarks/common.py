"""What the benchmarks share. Each module here has `run() -> list[Row]`."""

import os
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PUBLIC_DATA = Path(os.environ.get("ABDUCE_PUBLIC_DATA", ROOT.parent / "shared" / "data"))


class Row(NamedTuple):
    """One line of the table: abduce beside a peer or baseline measured in the same run."""

    job: str
    abduce: str
    baseline: str
    ratio: str
