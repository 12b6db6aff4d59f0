"""Finds the rules that fit the examples, and ranks them by how they fare on the other rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import compress

from abduce.search.guard import MISSING
from abduce.search.text import variants
from abduce.search.text.concat import Effort, Probes
from abduce.search.text.conditions import IS_MISSING, conditions
from abduce.search.text.labels import Labels, are_labels
from abduce.search.text.learner import Learner
from abduce.search.text.primitives.strings import outline
from abduce.search.text.problem import Problem
from abduce.search.text.rows import PHRASES, covering, imagined, spaced, varied
from abduce.search.text.term import BRANCH, WORKS, Term, applied, constant

EFFORT = 1_500_000
QUICK_EFFORT = 60_000
MAX_LEARNED_FROM = 8
MAX_PROBES = 32
MAX_LABEL_RULES = 300
MAX_NARROW = 3
"""With more columns, a first search on few probes finds out which of them matter."""
NEAR = 2.5
TYPO, EXCEPTION = 4.0, 7.0
"""The cost of missing an example by one letter, and by more."""


@dataclass(frozen=True)
class Candidate:
    term: Term
    cost: float
    """The term's own, and more for what the other rows hold against it."""
    missed: tuple[int, ...] = ()
    """The examples that it does not give."""
    is_label: bool = False


def fitting(problem: Problem) -> list[Candidate]:
    """The rules made of the input's parts that give every example, best first."""
    effort, places = Effort(int(EFFORT * problem.effort)), list(problem.places)
    everything = range(len(problem.outputs))
    if are_labels(problem.outputs, problem.inputs):
        effort.left = 2 * QUICK_EFFORT + 4000 * len(places)
    if len(places) > MAX_NARROW:
        rough = _ranked(problem, _learned(problem, everything, places, 6, effort))
        near = [found.term for found in rough if found.cost <= rough[0].cost + NEAR]
        places = sorted({place for term in near for place in term.places})
        if not places or len(problem.unlabelled) <= 6 or effort.left < EFFORT / 2:
            return rough
    return _ranked(problem, _learned(problem, everything, places, MAX_PROBES, effort))


def labelling(problem: Problem) -> list[Candidate]:
    """The flags, bands and maps that give every example, best first."""
    everything = range(len(problem.outputs))
    terms = list(Labels(problem, everything).rules())
    if 0 < len(written := [at for at in everything if problem.outputs[at]]) < len(everything):
        for term in sorted(Labels(problem, written).rules(), key=lambda term: term.cost)[:100]:
            terms += _blank_where_it_fails(problem, term, everything)
    terms += _with_label_for_missing(problem)
    found = [Candidate(t, t.cost - 1.5 * problem.named_by_target(t), is_label=True) for t in terms]
    found = sorted(found, key=_order)[:MAX_LABEL_RULES]
    return [item for item in found if not _misses(problem, item.term)]


def _with_label_for_missing(problem: Problem) -> Iterator[Term]:
    """Rules in which a missing number has a label, such as "unknown", and the others have bands."""
    for column in map(problem.column, problem.places):
        [test] = applied([IS_MISSING], column)
        labels = set(compress(problem.outputs, test.values))
        rest = [at for at, lacks in enumerate(test.values) if not lacks]
        if len(labels) == 1 and all(labels) and len({problem.outputs[at] for at in rest}) > 1:
            for rule in Labels(problem, rest, column.places).rules():
                yield Term(BRANCH, (test, constant(min(labels)), rule), (), rule.cost + 0.8)


def nearly_fitting(problem: Problem, places: Sequence[int]) -> list[Candidate]:
    """Plain rules that give all but a few examples, and those with a second case for the few."""
    count, found = len(problem.outputs), {}
    for part in _parts(count):
        terms = _learned(problem, part, places, 8, Effort(QUICK_EFFORT), plain=True)
        for item in _ranked(problem, terms)[:12]:
            missed = _misses(problem, item.term)
            if 0 < len(missed) <= max(1, count // 4) and not item.term.is_constant:
                answers = problem.examples.values(item.term)
                slips = all(is_typo(answers[at], problem.outputs[at]) for at in missed)
                cost = item.cost + (TYPO if slips else EXCEPTION) * min(len(missed), 3)
                found[item.term.key] = replace(item, cost=cost + len(missed) / count, missed=missed)
    near = sorted(found.values(), key=_order)
    whole = _ranked(problem, [*_with_second_case(problem, near[0])]) if near else []
    return sorted([*whole, *near], key=_order)


def _with_second_case(problem: Problem, near: Candidate) -> Iterator[Term]:
    """Examples that a rule misses in one way follow a rule of their own."""
    if len(near.missed) > 1:
        others = _learned(problem, near.missed, problem.places, 8, Effort(QUICK_EFFORT), plain=True)
        for other in _ranked(problem, others)[:3]:
            yield from _either(
                problem, other.term, near.missed, near.term, range(len(problem.outputs))
            )


def is_typo(meant: str | None, typed: str) -> bool:
    """Whether one letter was dropped, added or changed. A digit, mark or capital may be meant."""
    if not meant or meant.lower() == typed.lower():
        return False
    edits = SequenceMatcher(None, meant[:200], typed[:200]).get_opcodes()
    changed = "".join(meant[a:b] + typed[c:d] for tag, a, b, c, d in edits if tag != "equal")
    return changed.isalpha() and changed.isascii() and len(changed) <= 2


def _learned(
    problem: Problem,
    examples: Sequence[int],
    places: Sequence[int],
    probes: int,
    effort: Effort,
    plain: bool = False,
) -> list[Term]:
    """Rules that give these examples. A blank one is first taken to lack what a rule reads."""
    written = [at for at in examples if problem.outputs[at]]
    blank = [problem.inputs[at] for at in examples if not problem.outputs[at]][:4]
    filled = [row for row in problem.unlabelled if any(row[place] for place in places)]
    if len(places) <= MAX_NARROW:
        filled = [problem.unlabelled[at] for at in problem.complete(places)] or filled
    real = covering(filled, places, probes) if probes > 8 else [*spaced(filled, probes)]
    rows = [*blank, *real, *imagined(problem.inputs[(written or examples)[0]])]
    found: list[Term] = []
    if blank and written:
        bodies = _grown(
            problem, written, places, Probes(rows, len(real), len(blank)), effort, plain
        )
        found = [rule for body in bodies for rule in _or_blank(problem, body, examples)]
    alone = Probes(rows[len(blank) :], len(real))
    if not found or min(rule.cost for rule in found) > 8:
        found += _grown(problem, examples, places, alone, effort, plain)
    return found


def _grown(
    problem: Problem,
    examples: Sequence[int],
    places: Sequence[int],
    probes: Probes,
    effort: Effort,
    plain: bool,
) -> list[Term]:
    """Learns from a few of the examples, and adds those that fail."""
    shown = [[*(problem.inputs[at][p] for p in places), problem.outputs[at]] for at in examples]
    distinct = [*{tuple(row): at for row, at in zip(shown, examples, strict=True)}.items()]
    active = [distinct[at][1] for at in varied([row for row, _ in distinct], MAX_LEARNED_FROM)]
    active = active * 2 if len(active) == 1 < len(examples) else active
    plain = plain or are_labels(tuple(row[-1] for row in shown), [row[:-1] for row in shown])
    while True:
        outputs, found, missed = tuple(problem.outputs[at] for at in active), [], []
        learner = Learner(problem.columns(places, active, probes.rows), outputs, probes, effort)
        for rule in learner.rules(branching=not plain):
            answers = problem.examples.values(rule)
            wrong = next((at for at in examples if answers[at] != problem.outputs[at]), None)
            if wrong is None:
                found.append(rule)
            elif wrong not in active:
                missed.append(wrong)
        if found or not missed or effort.left < 0:
            return found
        active += [*dict.fromkeys(missed)][:2]


def _or_blank(problem: Problem, body: Term, examples: Sequence[int]) -> Iterator[Term]:
    """`body`, made to write nothing on the blank examples."""
    answers = problem.examples.values(body)
    blank = [at for at in examples if not problem.outputs[at]]
    if not any(answers[at] for at in blank):
        yield from _blank_where_it_fails(problem, body, examples)
        return
    yield from _either(problem, constant("", count=len(blank)), blank, body, examples)


def _either(
    problem: Problem, one: Term, own: Sequence[int], other: Term, examples: Sequence[int]
) -> Iterator[Term]:
    """`one` for its `own` examples and `other` for the rest, by the plainest tests that tell."""
    chosen = set(own)
    rest = [at for at in examples if at not in chosen]
    shown = [*own[:: len(own) // 12 + 1], *rest[:: len(rest) // 12 + 1]]
    wanted = tuple(at in chosen for at in shown)
    tests = conditions(problem.columns(problem.places, shown))
    apart = [test for test in tests if test.values in (wanted, tuple(not x for x in wanted))]
    for test in sorted(apart, key=lambda test: test.cost)[:6]:
        sides = (one, other) if test.values == wanted else (other, one)
        rule = BRANCH.giving((), test, *sides)
        answers = problem.examples.values(rule)
        if all(answers[at] == problem.outputs[at] for at in examples):
            yield replace(rule, cost=rule.cost - 1.5 * one.is_constant)


def _blank_where_it_fails(problem: Problem, body: Term, examples: Sequence[int]) -> Iterator[Term]:
    """Only the steps that failed on a blank example may: failing at another is still doubtful."""
    steps: dict[str, Term] = {}
    for at in (at for at in examples if not problem.outputs[at]):
        if answer := problem.examples.values(body)[at]:
            return
        if answer is None:
            step = next(part for part in body.walk() if problem.examples.values(part)[at] is None)
            steps[step.key] = step
    rule = body
    for step in steps.values():
        test = replace(WORKS.giving((), step), cost=0)
        rule = Term(BRANCH, (test, rule, constant("")), (), rule.cost + 0.3)
    yield rule


def _ranked(problem: Problem, terms: list[Term]) -> list[Candidate]:
    """A rule costs more for each row on which it fails, or gives an oddly shaped answer."""
    usual = {outline(output, PHRASES) for output in problem.outputs}
    found = []
    for term in {term.key: term for term in variants.corrected(problem, terms)}.values():
        places, pairs = (
            term.places,
            zip(problem.glimpse.rows, problem.glimpse.values(term), strict=True),
        )
        answers = [answer for row, answer in pairs if all(row[at] not in MISSING for at in places)]
        failed = answers.count(None) / max(len(answers), 1)
        odd = sum(a is not None and (not a or outline(a, PHRASES) not in usual) for a in answers)
        cost = term.cost + (failed and min(0.5 + 6 * failed, 4)) + 2 * odd / max(len(answers), 1)
        found.append(Candidate(term, cost - 0.6 * problem.named_by_target(term)))
    return sorted(found, key=_order)


def _misses(problem: Problem, term: Term) -> tuple[int, ...]:
    pairs = enumerate(zip(problem.examples.values(term), problem.outputs, strict=True))
    return tuple(at for at, (answer, output) in pairs if answer != output)


def _parts(count: int) -> Iterator[Sequence[int]]:
    """Subsets of so many examples, of which one is likely to hold no odd one."""
    if count <= MAX_LEARNED_FROM:
        yield from ([at for at in range(count) if at != out] for out in range(count))
    if count >= MAX_LEARNED_FROM:
        yield from (range(start, count, 4)[:24] for start in range(4))


def _order(candidate: Candidate) -> float:
    return round(candidate.cost, 6)
