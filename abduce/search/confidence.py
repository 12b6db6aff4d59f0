"""When to doubt a rule's answer, as data. `fill`, `apply` and `Rule.sure` all go by it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from abduce.search import guard

BEST, NOTHING = "best", "nothing"


class Rival(NamedTuple):
    """Another rule that plausibly fits. An answer is in doubt where it gives a different one."""

    program: str
    """Python that defines `transform`."""
    sentence: str = ""
    insists: bool = False
    """Whether its having no answer also counts as disagreeing."""


class Check(NamedTuple):
    """Something that held in every example, and that an answer needs in order to be sure."""

    program: str
    """Python that defines `familiar(input, answer) -> bool`."""
    reason: str = guard.UNLIKE
    """What the user is told where it does not hold."""


@dataclass(frozen=True)
class Confidence:
    """Rivals and checks take all of a rule's columns: one as text, or several as a list."""

    rivals: tuple[Rival, ...] = ()
    """The likeliest first."""
    checks: tuple[Check, ...] = ()
    known: tuple[tuple[tuple[str, ...], str], ...] = ()
    """Typed inputs that the rest would doubt or get wrong, with their answers."""
    missing: tuple[str, ...] = ()
    """For each column, what a missing value gives: "blank", "doubt", or "" for the rule's word."""
    other_order: str = ""
    """The rule with day and month exchanged, if it reads dates in one order."""
    by_shape: bool = False
    """Whether all of its programs only move characters about, which saves running most."""
    accepted: tuple[tuple[str, str], ...] = ()
    """Causes of doubt that the user has settled, each by `BEST`, `NOTHING` or such as "rival 2"."""

    def drifted(self) -> "Confidence":
        """For a table that has dates in the other order: those that fit both are in doubt."""
        rival = Rival(self.other_order, "The same, with day and month in the other order.")
        return replace(self, rivals=(*self.rivals, rival))

    def source(
        self,
        best: str,
        name_in: Callable[[str], str],
        numeric: bool = False,
        *,
        name: str = "transform",
        quoted: Callable[[str], str] = repr,
    ) -> str:
        """Python that defines `name` as `guard.guarded` describes, given `guard`'s names.

        `best` is an expression for the rule's function, and `name_in` finds a program's.
        `quoted` gives an expression for a program's text.
        """

        def function(program: str) -> str:
            return f"loaded({quoted(program)}, {name_in(program)!r})"

        rivals = ", ".join(f"({function(item.program)}, {item.insists})" for item in self.rivals)
        checks = ", ".join(
            f"(loaded({quoted(item.program)}, 'familiar'), {item.reason!r})" for item in self.checks
        )
        other = function(self.other_order) if self.other_order else None
        transform = f"guarded(best, [{rivals}], [{checks}], {other}, {numeric})"
        if self.by_shape and not numeric:  # whether two spellings are one number is not a shape
            transform = f"by_shape(best, {transform})"
        if self.known or self.missing:
            known = {cells if cells[1:] else cells[0]: answer for cells, answer in self.known}
            transform = f"with_exceptions({transform}, {known!r}, {self.missing!r})"
        if self.accepted:
            options = {f"rival {at}": function(r.program) for at, r in enumerate(self.rivals)}
            options |= {BEST: "None", NOTHING: "lambda value: ''"}
            chosen = (f"{cause!r}: {options[by]}" for cause, by in self.accepted if by in options)
            transform = f"with_choices({transform}, {{{', '.join(chosen)}}})"
        return f"best = {best}\n{name} = {transform}\n"
