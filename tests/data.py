"""Public data sets, which are not part of the project. Tests that read them skip without them."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PUBLIC_DATA = Path(os.environ.get("ABDUCE_PUBLIC_DATA", ROOT.parent / "shared" / "data"))

needs_public_data = pytest.mark.skipif(
    not PUBLIC_DATA.is_dir(), reason="the public data sets are absent: set ABDUCE_PUBLIC_DATA"
)
