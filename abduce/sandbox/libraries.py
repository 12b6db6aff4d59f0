"""Which libraries a program may import, and which of them are worth loading before the fork."""

import os
import re
import site
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from abduce.errors import InputError

if TYPE_CHECKING:
    from importlib.metadata import Distribution

PACKAGES = ("numpy", "scipy")
"""Nothing else is readable unless the user allows it: arckit, for one, holds ARC's answers."""
VARIABLE = "ABDUCE_LIBRARIES"

_STANDARD = (
    "bisect calendar copy csv dataclasses datetime decimal fractions heapq math random "
    "statistics string textwrap typing unicodedata"
)
_SCIPY = "cluster fft interpolate linalg ndimage optimize signal sparse spatial special stats"
# np.unique imports numpy.ma on first use, which would cost each program more than its fork.
NUMPY = ["numpy", "numpy.ma"]


def allow_libraries(*names: str) -> None:
    """Lets programs import these installed libraries, and tells models that they may.

    It holds for this process and its workers, in the place of any earlier call.

    Args:
        names: As they are imported or installed. What they require comes with them.

    Raises:
        InputError: If one is not installed.

    Example:
        >>> abduce.allow_libraries("dateutil")
    """
    os.environ[VARIABLE] = ",".join(import_names(names))


def allowed_libraries() -> tuple[str, ...]:
    """The import names of the libraries that the user has allowed."""
    return import_names((os.environ.get(VARIABLE, ""),))


@cache
def import_names(names: tuple[str, ...]) -> tuple[str, ...]:
    found: set[str] = set()
    for name in ",".join(names).replace(",", " ").split():
        top = name.partition(".")[0]
        if top in PACKAGES or top in sys.stdlib_module_names:
            continue
        modules = [top] if _location(top) else [m for d in _installed(name) for m in _modules(d)]
        if not (public := [m for m in modules if _location(m) and (m == top or m[0] != "_")]):
            raise InputError(f"cannot allow the library {name}: it is not installed beside abduce")
        found.update(public)
    return tuple(sorted(found))


def modules_for(program: str, as_array: bool, libraries: Sequence[str] = ()) -> list[str]:
    """The modules that `program` may import. One that is missed is only slower."""
    modules = [name for name in [*_STANDARD.split(), *libraries] if name in program]
    if "strptime" in program:
        modules.append("_strptime")
    if as_array or re.search(r"\b(?:np|numpy|scipy)\b", program):
        modules += NUMPY + [f"numpy.{name}" for name in ("fft", "random") if name in program]
    if "scipy" in program:
        imports = " ".join(re.findall(r"scipy\b(?: import \([^()]*\)|.*)", program))
        modules += ["scipy"] + [f"scipy.{name}" for name in _SCIPY.split() if name in imports]
    return modules


@cache
def package_paths(libraries: tuple[str, ...] = ()) -> dict[str, str]:
    """By name, the folder or file of all that programs may import, found without importing it.

    Beside modules it lists the folders of their shared libraries and metadata.
    """
    specs = {name: find_spec(name) for name in PACKAGES}
    paths = {name: str(Path(s.origin).parent) for name, s in specs.items() if s and s.origin}
    paths |= {f"{name}.libs": f"{path}.libs" for name, path in paths.items()}
    for distribution in _with_requirements(libraries) if libraries else ():
        for entry in _entries(distribution):
            if entry.endswith((".libs", ".dist-info")):
                paths[entry] = str(distribution.locate_file(entry))
        paths |= {name: path for name in _modules(distribution) if (path := _location(name))}
    return paths | {name: path for name in libraries if (path := _location(name))}


def _with_requirements(libraries: Sequence[str]) -> list["Distribution"]:
    from packaging.requirements import Requirement

    pending = [(d, "") for d in _installed() if not _modules(d).isdisjoint(libraries)]
    found: dict[tuple[str, str], Distribution] = {}
    while pending:
        distribution, extra = pending.pop()
        if found.setdefault((distribution.name, extra), distribution) is not distribution:
            continue
        for needed in map(Requirement, distribution.requires or ()):
            if not needed.marker or needed.marker.evaluate({"extra": extra}):
                extras = ["", *needed.extras]
                pending += [(d, wanted) for d in _installed(needed.name) for wanted in extras]
    return [*found.values()]


def _search_path() -> list[str]:
    """Not the working folder, or a file that lies there could pose as a library."""
    return [entry for entry in sys.path if Path(entry).resolve() != Path.cwd()]


def _installed(name: str | None = None) -> list["Distribution"]:
    from importlib.metadata import distributions  # It is slow to import, and seldom needed.

    return [*distributions(name=name, path=_search_path())]


def _entries(distribution: "Distribution") -> set[str]:
    """The names of the files and folders that it installed."""
    listing = distribution.read_text("RECORD") or distribution.read_text("top_level.txt") or ""
    return set(re.findall(r"^[^/,\n]+", listing, re.MULTILINE))


def _modules(distribution: "Distribution") -> set[str]:
    names = {re.sub(r"\.(py|.*so)$", "", entry) for entry in _entries(distribution)}
    return {name for name in names if name.isidentifier() and name != "__pycache__"}


def _location(module: str) -> str | None:
    spec = PathFinder.find_spec(module, _search_path()) if module.isidentifier() else None
    return next(iter(spec.submodule_search_locations or ()), spec.origin) if spec else None


def private_folders() -> list[str]:
    """Folders that stay unreadable even where they lie inside a library's folder."""
    folders = []
    for folder in [".", *sys.path, *site.getsitepackages([sys.prefix, sys.base_prefix])]:
        with suppress(OSError):
            folders.append(str(Path(folder).resolve(strict=True)))
    return folders
