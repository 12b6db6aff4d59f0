"""The built-in synthesizers, one per kind. They need no model and send nothing anywhere."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from abduce.cache import digest
from abduce.search.rule import Rule
from abduce.search.slips import despite_a_slip
from abduce.tasks import Task

__all__ = ["Rule", "edition", "synthesize"]


@cache
def edition() -> str:
    """Changes whenever the search's source does, so that no older result is taken from a cache."""
    return digest([path.read_text("utf-8") for path in sorted(Path(__file__).parent.rglob("*.py"))])


def synthesize(task: Task) -> list[Rule]:
    """The rules that fit the training examples, best first; the same list every time.

    Where one example seems to hold a slip, only the rule that the others support.
    """
    # Found by name, so that a text task never pays for importing SciPy.
    module = f"{__name__}.{task.kind.name}"
    if not find_spec(module):
        return []
    own = import_module(module)
    return despite_a_slip(task, _uncollected()(own.synthesize), own.SLIP_COST)


@contextmanager
def _uncollected() -> Iterator[None]:
    """A search keeps nearly all that it makes, so looking for garbage only wastes time."""
    if not gc.isenabled():  # by the user, or by another thread that will turn it on again
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
