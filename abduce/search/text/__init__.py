"""The text synthesizer: from a string, or a row of strings, to a string."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from abduce.search.rule import Rule
from abduce.search.source import standalone
from abduce.search.text import doubt, term
from abduce.search.text.concat import Effort, failing
from abduce.search.text.learner import Learner
from abduce.search.text.primitives.strings import outline
from abduce.search.text.term import BRANCH, PRIMITIVES, Op, Term, Values, sentence, statements
from abduce.tasks import Task

MARGIN = 1.0  # how much dearer than the best rule a rival may be
WIDE_MARGIN = 1.5  # the same, where an answer is to stand without a model's
EFFORT = 1_500_000


@dataclass(frozen=True)
class Findings:
    """The best rule, and what it takes to doubt it on inputs that the search never saw.

    An input is sure when `best` gives an answer, `familiar(input, answer)` holds, and no rival
    gives another answer. A rival that raises has no say. `best.sure` is stricter still.
    """

    best: Rule
    rivals: tuple[Rule, ...]
    """The near-best rules, including a few that agree with `best` on every test input."""
    familiar: str
    """Standalone Python that defines `familiar(input, answer) -> bool`. It reads only the columns
    that `best` reads, and is always false when the examples are too few for the rule."""


class _Candidate(NamedTuple):
    cost: float
    term: Term
    source: str
    answers: Values  # on the test inputs, None where it fails


def synthesize(task: Task) -> list[Rule]:
    """The best rule, then the near-best rivals that answer some test input differently."""
    findings = examine(task, unseen_rivals=0)
    return [findings.best, *findings.rivals] if findings else []


def examine(task: Task, unseen_rivals: int = 4) -> Findings | None:
    """Like `synthesize`, with up to `unseen_rivals` more that differ only on other inputs."""
    if not (ranked := sorted(_fitting(task), key=lambda candidate: round(candidate.cost, 6))):
        return None
    best, *close = (other for other in ranked if other.cost <= ranked[0].cost + MARGIN)
    kept = [best]
    for rival in close:
        kept += [rival] * _adds(rival.answers, [other.answers for other in kept])
    most = len(kept) + unseen_rivals
    for rival in (rival for rival in close if len(kept) < most and rival not in kept):
        # Conditions may part only in a gap between the examples, where no probe falls.
        is_new = rival.term.op is BRANCH or _adds(rival.term.probed, [k.term.probed for k in kept])
        kept += [rival] * is_new
    columns = _columns(task, [_row(x) for x, _ in task.train], [])
    check = doubt.likeness(best.term, columns, tuple(y for _, y in task.train))
    argument = task.kind.signature(task.train[0].input).partition("(")[2].partition(")")[0]
    familiar = _load(code := f"def familiar({argument}, answer: str) -> bool:\n    return {check}")
    near = [other.answers for other in ranked if other.cost <= best.cost + WIDE_MARGIN]
    sure = tuple(
        answer is not None
        and set(others) <= {answer, None}
        and familiar(value, answer)
        and doubt.is_precedented(best.term, columns, _row(value))
        for value, answer, *others in zip(task.test, *near, strict=True)
    )
    first, *rivals = (
        Rule(sentence(k.term), standalone(k.source, *PRIMITIVES), round(k.cost, 2)) for k in kept
    )
    return Findings(replace(first, sure=sure), tuple(rivals), standalone(code, *PRIMITIVES))


def _fitting(task: Task) -> list[_Candidate]:
    """The rules that fit every example. It learns from a few, and adds those that fail."""
    rows, tests = [_row(x) for x, _ in task.train], [_row(value) for value in task.test]
    probes = [tests[index] for index in doubt.varied(tests, 16)]
    active = doubt.varied([[*_row(x), y] for x, y in task.train], 8)
    usual = {outline(output, doubt.PHRASES) for _, output in task.train}
    header, effort = task.kind.signature(task.train[0].input) + ":", Effort(EFFORT)
    while True:
        columns = _columns(task, [rows[i] for i in active], probes + doubt.imagined(rows[0]))
        outputs, found, missed = tuple(task.train[index].output for index in active), [], []
        for rule in Learner(columns, outputs, len(probes), effort).rules():
            function = _load(source := "\n    ".join([header, *statements(rule)]))
            wrong = (i for i, (x, y) in enumerate(task.train) if function(x) != y)
            if (index := next(wrong, None)) is not None:
                missed += [index] * (index not in active)
                continue
            answers = tuple(map(function, task.test))
            odd = [a is not None and outline(a, doubt.PHRASES) not in usual for a in answers]
            cost = rule.cost + failing(answers) + 2 * sum(odd) / max(len(odd), 1)
            found.append(_Candidate(cost, rule, source, answers))
        if found or not missed:
            return found
        active += list(dict.fromkeys(missed))[:2]


def _columns(task: Task, rows: list[list[str]], probes: list[list[str]]) -> list[Term]:
    ops = [Op("text", "the text", 0)]
    if isinstance(task.train[0].input, list):
        names = task.columns or range(1, len(rows[0]) + 1)
        ops = [Op(f"row[{index}]", "column {0}", 0, name) for index, name in enumerate(names)]
    cells = zip(ops, zip(*rows, *probes, strict=True), strict=True)
    return [op.leaf(values[: len(rows)], values[len(rows) :]) for op, values in cells]


def _adds(answers: Values, earlier: list[Values]) -> bool:
    """Whether, on some input, `answers` has one that none of `earlier` has."""
    return any(new not in (None, *old) for new, *old in zip(answers, *earlier, strict=True))


def _row(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]


def _load(source: str) -> Callable[..., Any]:
    """The function in `source`, giving None where it raises."""
    defined: dict[str, Callable[..., Any]] = {}
    exec(source, term.NAMESPACE, defined)
    return partial(term.attempt, *defined.values())
