"""The built-in search over every column and example, none of which leaves the machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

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
CONTORTION = 5.0
"""A rule that is so much longer for one example's sake may only be spelling out a slip."""
PLAIN = CONTORTION + 2
"""A shorter rule has no room for a contortion."""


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
        if whole and whole.is_sound:
            return self._uncontorted(whole)
        if len(examples) <= MIN_SUPPORT:
            return whole
        found = self.nearest(examples)
        return self._widened(found) if found and found.is_acceptable else whole

    def nearest(self, examples: Sequence[Example], view: View | None = None) -> Fitted | None:
        """The shortest sound rule that nearly all the examples support."""
        near = []
        for part in _parts(examples):
            found = self._fitted(part, examples, view)
            if found and found.is_sound and len(found.missed) <= max(1, tolerated(len(examples))):
                near.append(found)
                if found.length < PLAIN:
                    break
        return min(near, key=lambda found: found.length, default=None)

    def _uncontorted(self, whole: Fitted) -> Fitted:
        """Enough cuts and conditions fit any slip, and then spoil other rows."""
        if whole.length < PLAIN:
            return whole
        near = self.nearest(whole.examples, whole.view)
        if not (near and near.missed) or near.length + CONTORTION > whole.length:
            return whole
        if not near.answers.doubts.keys().isdisjoint(near.missed):
            return whole  # The odd example is a new kind of row, so it has a right to differ.
        if near.is_acceptable:
            return self._widened(near)
        at, item = next(iter(near.missed.items()))
        note = (
            f"Check row {item.row}: it has {item.output!r}, where a much simpler rule that fits "
            f"the other examples gives {near.answers.best(at)!r}."
        )
        rule = replace(whole.rule, rivals=(near.rule.program, *whole.rule.rivals))
        return replace(whole, rule=rule, notes=(note,))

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

    def _fitted(
        self, train: Sequence[Example], examples: Sequence[Example], view: View | None = None
    ) -> Fitted | None:
        is_chosen = self.named or view is not None
        view = view or self.view(
            range(len(self.names)) if self.named else columns.likeliest(train, MAX_COLUMNS)
        )
        places, findings = view.places, self._examined(view, train)
        if findings and len(places) > 1 and not is_chosen:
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
        return Fitted(view, candidate, rule, examples, best.cost)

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
