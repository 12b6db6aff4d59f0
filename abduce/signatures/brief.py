"""The brief view for a judge: each distinct answer once, with its support and its rule."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from abduce.models import estimate_tokens
from abduce.signatures import answers, changes, reading
from abduce.signatures.traces import MAX_ENTRIES, label, without_tags
from abduce.signatures.wording import headed
from abduce.tasks import Kind, Value
from abduce.tasks.kind import Cells

RULE_CHARACTERS = (600, 300, 120, 0)
"""The length of a statement of the rule. The later ones are for a judge with a small context."""
RULES_SHOWN = 2
NEAR = 0.35
"""A grid is shown as changes to another if that takes at most this share of its own length."""
ENTRY_TOKENS = 60
"""Allowed for an entry's label, headings and support."""
OPENING_TOKENS = 250

_GRID_ROW = re.compile(r"^(?:\W*+row \d++\W*+)?[\d,\[\] \t]{5,}+$", re.IGNORECASE | re.MULTILINE)
_RULE_HEADING = re.compile(
    r"^(?=[#*]|.{0,120}:\W*+$).{0,100}\b(?:rules?|transformation|pattern)\b.{0,60}\n",
    re.IGNORECASE | re.MULTILINE,
)
_MUSING = re.compile(r"\b(?:I|[Mm]y|[Oo]kay|[Ll]et's|[Ll]et me)\b")


class Backer(NamedTuple):
    rule: str
    trace: str
    training: tuple[int, int] | None = None
    """For a program: how many training examples it reproduces, of how many."""


class Option(NamedTuple):
    """One distinct answer, or for several test inputs, one distinct set of answers."""

    outputs: Mapping[int, Value]
    """By the inputs' numbers, from 1."""
    backers: Sequence[Backer]


@dataclass(frozen=True)
class Entry:
    index: int
    """Its place among the options."""
    support: str
    rules: tuple[str, ...]
    heading: str
    answer: str
    base: int | None = None
    """The entry whose grid `answer` lists changes to."""


@dataclass(frozen=True)
class BriefView:
    entries: list[Entry]
    shortened: bool
    answers_dropped: int
    has_grids: bool

    def shuffled(self, chance: random.Random) -> list[Entry]:
        """A grid's near-duplicates stay right after it, where they are easy to compare."""
        mixed = chance.sample(self.entries, len(self.entries))
        wholes = [entry for entry in mixed if entry.base is None]
        return [
            e for whole in wholes for e in [whole, *(m for m in mixed if m.base == whole.index)]
        ]

    def render(self, order: Sequence[Entry]) -> str:
        names = {entry.index: label(position) for position, entry in enumerate(order)}
        opening = (
            f"Your job is to choose among the {len(order)} candidates below. Work out the rule "
            "from the examples first, then find the candidate that follows it exactly. Each shows "
            "how many solvers gave it and what they took the rule to be. A stated rule may be "
            "wrong or wrongly applied, and the right answer may have the least support."
        )
        blocks = [f"{opening} {changes.NOTATION}" if self.has_grids else opening]
        for entry in order:
            heading, name = entry.heading, names[entry.index]
            if entry.base is not None:
                heading += f", is that of {names[entry.base]} with"
            lines = [entry.support, *(f"Stated rule: {rule}" for rule in entry.rules)]
            body = without_tags("\n".join(lines)) + "\n" + headed(heading, entry.answer)
            blocks.append(f"<candidate {name}>\n{body}\n</candidate {name}>")
        if self.answers_dropped:
            blocks.append(f"For lack of room, {self.answers_dropped} other answers are not shown.")
        return "\n\n".join(blocks)


def inputs(kind: Kind, tests: Sequence[Value]) -> str:
    """The test inputs, written like the candidates' answers so that the two can be compared."""
    if answers.fits_a_line(kind):
        return answers.numbered(kind, tests)
    [test] = tests
    if not test or kind.cells(test) != test:
        return kind.show(test)
    return "{} rows by {} columns\n".format(*changes.size(test)) + _with_row_numbers(kind, test)


def fit(kind: Kind, options: Sequence[Option], room: int) -> BriefView:
    """Fit options, best supported first, into `room` tokens. Answers come before their rules."""
    room -= OPENING_TOKENS
    kept: list[Entry] = []
    wholes: dict[int, Cells] = {}
    for index, option in enumerate(options[:MAX_ENTRIES]):
        entry = _entry(kind, index, option, wholes)
        if (needed := estimate_tokens(entry.answer) + ENTRY_TOKENS) <= room:
            kept.append(entry)
            room -= needed
            if entry.base is None and (grid := _grid(kind, option)):
                wholes[index] = grid
    for length in RULE_CHARACTERS:
        cut = [tuple(_cut(rule, length) for rule in entry.rules if length) for entry in kept]
        if sum(estimate_tokens(rule) for rules in cut for rule in rules) <= room:
            break
    entries = [replace(entry, rules=rules) for entry, rules in zip(kept, cut, strict=True)]
    return BriefView(entries, length < RULE_CHARACTERS[0], len(options) - len(kept), bool(wholes))


def _entry(kind: Kind, index: int, option: Option, wholes: Mapping[int, Cells]) -> Entry:
    about = index, _support(option.backers), _rules(option.backers)
    if answers.fits_a_line(kind):
        return Entry(*about, "Its outputs", answers.lines(kind, option.outputs))
    if not (grid := _grid(kind, option)):
        return Entry(*about, "Its answer", kind.show(option.outputs[1]))
    heading = "Its answer, {} rows by {} columns".format(*changes.size(grid))
    differences = {
        base: changes.written(changes.between(other, grid))
        for base, other in wholes.items()
        if changes.size(other) == changes.size(grid)
    }
    base = min(differences, key=lambda at: len(differences[at]), default=None)
    if base is not None and len(differences[base]) <= NEAR * len(kind.show(grid)):
        return Entry(*about, heading, differences[base], base)
    return Entry(*about, heading, _with_row_numbers(kind, grid))


def _with_row_numbers(kind: Kind, grid: Cells) -> str:
    return "\n".join(f"r{at} {row}" for at, row in enumerate(kind.show(grid).split("\n")))


def _grid(kind: Kind, option: Option) -> Cells | None:
    value = option.outputs.get(1)
    return value if value and kind.cells(value) == value else None


def _support(backers: Sequence[Backer]) -> str:
    text = f"Given by {len(backers)}"
    if programs := [backer.training for backer in backers if backer.training]:
        text += ", including a program" if len(backers) > 1 else ", a program"
        text += " that reproduces {} of the {} examples".format(*max(programs))
    return f"{text}."


def _rules(backers: Sequence[Backer]) -> tuple[str, ...]:
    """Rules that were stated as such come before those that are taken from a trace."""
    stated = [backer.rule or reading.labelled_rule(backer.trace) for backer in backers]
    found = [_plain(rule) for rule in stated]
    found += [_excerpt(b.trace) for b, rule in zip(backers, found, strict=True) if not rule]
    return tuple(dict.fromkeys(filter(None, found)))[:RULES_SHOWN]


def _excerpt(trace: str) -> str:
    """From the first heading that announces a rule, less the lines on what the solver is doing."""
    heading = _RULE_HEADING.search(trace)
    lines = trace[heading.end() if heading else 0 :].split("\n")
    return _plain("\n".join(line for line in lines if not _MUSING.search(line))) or _plain(trace)


def _plain(text: str) -> str:
    """On one line, with no grid, code or markup."""
    words = _GRID_ROW.sub("", " ".join(text.split("```")[::2]))
    return " ".join(re.sub(r"\*\*|^#++ ", "", words, flags=re.MULTILINE).split())


def _cut(rule: str, length: int) -> str:
    return rule if len(rule) <= length else rule[:length].rsplit(" ", 1)[0] + " […]"
