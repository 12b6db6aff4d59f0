"""Which libraries a program may import, and which of them are worth loading before the fork."""

import re
import site
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("numpy", "scipy")
"""Nothing else in site-packages is readable: arckit, for one, holds the answers to ARC."""

_STANDARD = (
    "bisect calendar copy csv dataclasses datetime decimal fractions heapq math random "
    "statistics string textwrap typing unicodedata"
)
_SCIPY = "cluster fft interpolate linalg ndimage optimize signal sparse spatial special stats"
# np.unique imports numpy.ma on first use, which would cost each program more than its fork.
NUMPY = ["numpy", "numpy.ma"]


def modules_for(program: str, as_array: bool) -> list[str]:
    """The modules that `program` may import. One that is missed is only slower."""
    modules = [name for name in _STANDARD.split() if name in program]
    if "strptime" in program:
        modules.append("_strptime")
    if as_array or re.search(r"\b(?:np|numpy|scipy)\b", program):
        modules += NUMPY + [f"numpy.{name}" for name in ("fft", "random") if name in program]
    if "scipy" in program:
        imports = " ".join(re.findall(r"scipy\b(?: import \([^()]*\)|.*)", program))
        modules += ["scipy"] + [f"scipy.{name}" for name in _SCIPY.split() if name in imports]
    return modules


def package_files() -> dict[str, str]:
    """The `__init__.py` of each allowed package, found without importing it."""
    return {name: spec.origin for name in PACKAGES if (spec := find_spec(name)) and spec.origin}


def private_folders() -> list[str]:
    """Folders that stay unreadable even where they lie inside a library's folder."""
    folders = []
    for folder in [".", *sys.path, *site.getsitepackages([sys.prefix, sys.base_prefix])]:
        with suppress(OSError):
            folders.append(str(Path(folder).resolve(strict=True)))
    return folders
