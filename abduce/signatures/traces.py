"""The full view for a judge: every candidate's trace, anonymous, and cut to fit its context."""

import random
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace

from abduce.models import estimate_tokens
from abduce.signatures.wording import clipped, headed
from abduce.tasks.fences import fenced

ENTRY_TOKENS = 60
"""Allowed for an entry's label, headings and training result."""
SHORTEST_TRACE_TOKENS = 30
MAX_ENTRIES = 26 * 27


@dataclass(frozen=True)
class Entry:
    index: int
    """The caller's name for the candidate."""
    answer: str
    trace: str
    training: tuple[int, int] | None = None
    """For a program: how many training examples it reproduces, of how many."""
    unlisted: int = 0
    """How many more candidates gave this answer and are left out."""


@dataclass(frozen=True)
class FullView:
    entries: list[Entry]
    shortened: int
    answers_dropped: int

    def shuffled(self, chance: random.Random) -> list[Entry]:
        return chance.sample(self.entries, len(self.entries))

    def render(self, order: Sequence[Entry]) -> str:
        """Each answer is written once, where it first comes."""
        first_with: dict[str, str] = {}
        blocks = []
        for position, entry in enumerate(order):
            name = label(position)
            lines = [f"<candidate {name}>"]
            if entry.trace:
                lines.append(entry.trace)
            if entry.training:
                lines.append(
                    "Its program reproduces {} of the {} examples.".format(*entry.training)
                )
            if (earlier := first_with.setdefault(entry.answer, name)) == name:
                lines.append(headed("Its answer", entry.answer))
            else:
                lines.append(f"Its answer is the same as that of candidate {earlier}.")
            if entry.unlisted:
                lines.append(f"{entry.unlisted} more, not shown, gave this answer.")
            blocks.append("\n".join([*lines, f"</candidate {name}>"]))
        if self.shortened:
            blocks.append("For lack of room, some reasoning is cut at […] or left out.")
        if self.answers_dropped:
            blocks.append(f"For lack of room, {self.answers_dropped} other answers are not shown.")
        return "\n\n".join(blocks)


def label(position: int) -> str:
    """A to Z, then AA to ZZ."""
    letters = string.ascii_uppercase
    return (letters[position // 26 - 1] if position >= 26 else "") + letters[position % 26]


def fit(groups: Sequence[Sequence[Entry]], room: int) -> FullView:
    """Fit candidates, grouped by answer and best supported first, into `room` tokens.

    Room goes first to the distinct answers, then to one trace for each, then to the duplicates.
    """
    kept: list[list[Entry]] = []
    for group in groups:
        needed = estimate_tokens(group[0].answer) + ENTRY_TOKENS
        if needed <= room and len(kept) < MAX_ENTRIES:
            kept.append([_without_answer(entry) for entry in group])
            room -= needed
    leaders, room, cut = _share([group[0] for group in kept], room)
    spare = [entry for group in kept for entry in group[1:]]
    listed = spare[: 0 if cut else min(room // ENTRY_TOKENS, MAX_ENTRIES - len(kept))]
    duplicates, _, duplicates_cut = _share(listed, room - ENTRY_TOKENS * len(listed))
    unlisted = [entry.answer for entry in spare[len(listed) :]]
    leaders = [replace(entry, unlisted=unlisted.count(entry.answer)) for entry in leaders]
    return FullView(
        leaders + duplicates, cut + duplicates_cut + len(unlisted), len(groups) - len(kept)
    )


def without_tags(text: str) -> str:
    """So that what one candidate says cannot pose as another."""
    return text.replace("</candidate", "</ candidate").replace("<candidate", "< candidate")


def _without_answer(entry: Entry) -> Entry:
    """A trace ends by spelling out its answer, which is shown anyway."""
    trace = (
        without_tags(entry.trace)
        .strip()
        .removesuffix(fenced(entry.answer))
        .removesuffix(f"\n{entry.answer}")
    )
    if "\n" in entry.answer:
        trace = trace.replace(entry.answer, "(the same as this candidate's final answer)")
    return replace(entry, trace=trace.strip())


def _share(entries: Sequence[Entry], room: int) -> tuple[list[Entry], int, int]:
    """The entries with equal shares of `room`, what is left of it, and how many were cut."""
    sizes = [estimate_tokens(entry.trace) for entry in entries]
    fitted, cut = list(entries), 0
    for done, at in enumerate(sorted(range(len(entries)), key=sizes.__getitem__)):
        share, trace, size = room // (len(entries) - done), entries[at].trace, sizes[at]
        cut += size > share
        length = len(trace)
        while size > share:
            length = int(length * share / size * 0.97)
            trace = clipped(entries[at].trace, length) if share >= SHORTEST_TRACE_TOKENS else ""
            size = estimate_tokens(trace)
        fitted[at] = replace(entries[at], trace=trace)
        room -= size
    return fitted, room, cut
