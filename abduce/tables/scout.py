"""The built-in search over every column and example, none of which leaves the machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from abduce.programs.candidate import Candidate
from abduce.search.text import Findings, examine
from abduce.tables import columns
from abduce.tables.fit import MIN_SUPPORT, Fitted, View, tolerated
from abduce.tables.report import Example
from abduce.tables.rule import TableRule

MAX_COLUMNS = 16
MAX_TRAIN = 200
MAX_TESTS = 48
MAX_LEFT_OUT = 6
"""With up to so many examples, each is left out in turn. With more, groups of them are tried."""
GROUP = 24
ROUNDS = 4


@dataclass
class Scout:
    names: Sequence[str]
    sample: Sequence[Sequence[str]]
    named: bool
    """Whether the user chose the columns, so that all are to be read."""

    def view(self, places: Sequence[int]) -> View:
        return View(tuple(places), tuple(self.names[at] for at in places))

    def search(self, examples: Sequence[Example]) -> Fitted | None:
        """A rule for all the examples or, failing a sound one, for all but a few slips."""
        whole = self._grown(examples, examples)
        if (whole and whole.is_sound) or len(examples) <= MIN_SUPPORT:
            return whole
        found = self.nearest(examples)
        return self._widened(found) if found and found.is_acceptable else whole

    def nearest(self, examples: Sequence[Example]) -> Fitted | None:
        """A sound rule that nearly all the examples support."""
        for part in _parts(examples):
            found = self._fitted(part, examples)
            if found and found.is_sound and len(found.missed) <= max(1, tolerated(len(examples))):
                return found
        return None

    def _widened(self, found: Fitted) -> Fitted:
        """Learned again from all its supporters, and from misses that are new cases, not slips."""
        if len(found.examples) <= MAX_LEFT_OUT:
            return found
        new = [item for at, item in found.missed.items() if at in found.answers.doubts]
        for extra in [[], *([item] for item in found.view.varied(new, ROUNDS))]:
            again = self._grown([*extra, *found.supporters], found.examples)
            if again and again.is_sound and len(again.missed) <= len(found.missed):
                found = again
        return found

    def _grown(self, pool: Sequence[Example], examples: Sequence[Example]) -> Fitted | None:
        """Learns from a varied few of `pool`, and adds those of it that fail or stay in doubt."""
        everything = self.view(range(len(self.names)))
        train, allowed, fitting = everything.varied(pool, MAX_TRAIN), set(pool), None
        for _ in range(ROUNDS):
            if not (found := self._fitted(train, examples)):
                break
            if allowed.isdisjoint(found.missed.values()):
                fitting = found
            doubted = (examples[at] for at in found.answers.doubts if found.is_sound)
            more = allowed.difference(train)
            failures = [item for item in [*found.missed.values(), *doubted] if item in more]
            if not failures:
                break
            train = train + found.view.varied(failures, GROUP)
        return fitting

    def _fitted(self, train: Sequence[Example], examples: Sequence[Example]) -> Fitted | None:
        places = range(len(self.names)) if self.named else columns.likeliest(train, MAX_COLUMNS)
        view = self.view(places)
        findings = self._examined(view, train)
        if findings and len(places) > 1 and not self.named:
            read = columns.read_by(rule.program for rule in (findings.best, *findings.rivals))
            kept = [places[index] for index in read] or columns.likeliest(train, 1)
            if len(kept) < len(places) and (again := self._examined(self.view(kept), train)):
                view, findings = self.view(kept), again
        if not findings:
            return None
        best, rivals = findings.best, tuple(rival.program for rival in findings.rivals)
        rule = TableRule(
            best.program, view.names, "text", rivals, (findings.familiar,), trusted=True
        )
        candidate = Candidate("search", "", 0, rule=best.sentence, program=best.program)
        return Fitted(view, candidate, rule, examples)

    def _examined(self, view: View, train: Sequence[Example]) -> Findings | None:
        return examine(
            view.task(view.varied(train, len(train)), view.sample(self.sample, MAX_TESTS))
        )


def _parts(examples: Sequence[Example]) -> Iterator[Sequence[Example]]:
    """Subsets, of which one is likely to be free of slips."""
    if len(examples) > MAX_LEFT_OUT:
        groups = min(len(examples) // MIN_SUPPORT, 4)
        yield from (examples[start::groups][:GROUP] for start in range(groups))
    elif len(examples) >= MIN_SUPPORT:
        yield from ([*examples[:at], *examples[at + 1 :]] for at in reversed(range(len(examples))))
