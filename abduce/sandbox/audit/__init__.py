"""Whether a program that reproduces its examples is a rule at all."""

from collections.abc import Sequence
from typing import NamedTuple

from abduce.cache import digest
from abduce.cache.runs import recall, remember
from abduce.sandbox.audit.lookups import Lookups
from abduce.sandbox.audit.probe import Probe, key
from abduce.sandbox.sandbox import Sandbox
from abduce.tasks import Value

VERSION = 1
"""Part of a stored verdict's key: raise it when the checks change."""

UNSTEADY = (
    "it gives different answers to the same input when it is called again, so it is random or "
    "keeps state between calls"
)


class Audit(NamedTuple):
    fault: str = ""
    """Why the program is no rule, as a clause that starts with "it". Empty if it is one."""
    answers: frozenset[int] = frozenset()
    """The positions of the other inputs on which the program's answer may be used."""


def audit(
    sandbox: Sandbox,
    program: str,
    examples: Sequence[tuple[Value, Value]],
    others: Sequence[Value] = (),
    *,
    as_array: bool = False,
) -> Audit:
    """Finds out, by running it, whether `program` spells out its examples, or is unsteady.

    Args:
        sandbox: Where it runs.
        program: Source that gives the output of every example.
        examples: The (input, output) pairs that its author was shown.
        others: The inputs that its author was shown without outputs.
        as_array: Whether the program takes NumPy arrays.

    Example:
        >>> table = "def transform(x): return {'one': 'I', 'two': 'II'}.get(x, '?')"
        >>> audit(shared(), table, [("one", "I"), ("two", "II")], ["six", "two"]).answers
        frozenset({1})
    """
    name = digest("audit", VERSION, program, examples, others, as_array, sandbox.key)
    if stored := recall(name):
        return Audit(stored[0], frozenset(stored[1]))
    probe = Probe(sandbox, program, [given for given, _ in examples], as_array)
    verdict = _verdict(probe, others)
    if not probe.interrupted:
        remember(name, [verdict.fault, sorted(verdict.answers)])
    return verdict


def _verdict(probe: Probe, others: Sequence[Value]) -> Audit:
    known = set(map(key, probe.examples))
    repeated = frozenset(at for at, given in enumerate(others) if key(given) in known)
    if not probe.is_steady(others):
        return Audit(UNSTEADY, repeated)
    lookups = Lookups(probe, others)
    if not (listed := lookups.spelled_out()):
        return Audit("", frozenset(range(len(others))))
    numbers = [str(at + 1) for at, given in enumerate(probe.examples) if given in listed]
    which = "example " + numbers[0] if len(numbers) == 1 else "examples " + ", ".join(numbers)
    fault = (
        f"it recognises {which} and looks the answer up, and treats inputs that differ a little "
        "in another way, so it spells out what it was shown and is no general rule"
    )
    entries = {at for at, given in enumerate(others) if lookups.is_entry(given)}
    return Audit(fault, repeated | entries)
