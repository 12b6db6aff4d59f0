"""Turns a task into checked, ranked and exported rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from abduce.search.rule import Rule
from abduce.search.source import standalone
from abduce.search.text import doubt
from abduce.search.text.concat import FAILING, Effort
from abduce.search.text.learner import Learner, evidence
from abduce.search.text.primitives.likeness import outline
from abduce.search.text.term import MISFIT, NAMESPACE, PRIMITIVES, Op, Term, statements
from abduce.tasks import Task

MARGIN = 1.0
"""How much dearer than the best rule a rival may be."""
MAX_RIVALS = 6
EFFORT = 1_500_000


@dataclass(frozen=True)
class Findings:
    """The best rule, and what it takes to doubt it on inputs that the search never saw.

    An input is sure when `best` gives an answer, `familiar(input, answer)` holds, and no rival
    gives another answer. A rival that raises has no say. `best.sure` is exactly that.
    """

    best: Rule
    rivals: tuple[Rule, ...]
    """The near-best rules, including some that agree with `best` on every test input."""
    familiar: str
    """Standalone Python that defines `familiar(input, answer) -> bool`. It never raises, reads only
    the columns that `best` reads, and is always false when the examples are too few for the rule."""


class _Candidate(NamedTuple):
    cost: float
    term: Term
    source: str
    answers: tuple[str | None, ...]
    """On the test inputs."""


def synthesize(task: Task) -> list[Rule]:
    """The best rule, then the near-best rivals that answer some test input differently."""
    if not (ranked := _ranked(task)):
        return []
    rules = [_best(task, ranked)[0]]
    for index, rival in enumerate(ranked[1:], 1):
        if _adds(rival.answers, [earlier.answers for earlier in ranked[:index]]):
            rules.append(_rule(rival))
    return rules


def examine(task: Task) -> Findings | None:
    """What `synthesize` finds, in a form that judges any number of further inputs."""
    if not (ranked := _ranked(task)):
        return None
    best, familiar = _best(task, ranked)
    return Findings(best, tuple(map(_rule, ranked[1:])), standalone(familiar, *PRIMITIVES))


def _ranked(task: Task) -> list[_Candidate]:
    """The best rule and its rivals. It learns from a few examples, and adds those that fail."""
    rows = [_row(example.input) for example in task.train]
    outputs = [example.output for example in task.train]
    tests = [_row(value) for value in task.test]
    probes = [tests[index] for index in doubt.varied(tests, 12)]
    real = len(probes)
    probes += doubt.imagined(rows[0])
    active = doubt.varied([[*row, text] for row, text in zip(rows, outputs, strict=True)], 8)
    effort = Effort(EFFORT)
    while effort.left > 0:
        columns = _columns(task, [rows[index] for index in active], probes)
        terms = Learner(columns, tuple(outputs[index] for index in active), real, effort).rules()
        fitting, failures = [], []
        for term in sorted(terms, key=lambda term: term.cost):
            source = "\n    ".join(
                [f"{task.kind.signature(task.train[0].input)}:", *statements(term)]
            )
            function = _load(source, "transform")
            wrong = (i for i, (x, y) in enumerate(task.train) if _answer(function, x) != y)
            if (index := next(wrong, None)) is None:
                fitting.append(_scored(task, term, source, function))
            else:
                failures.append(index)
        if not (missed := [index for index in failures if index not in active]) or fitting:
            return _near_best(fitting)
        active += list(dict.fromkeys(missed))[:2]
    return []


def _columns(task: Task, rows: Sequence[doubt.Row], probes: Sequence[doubt.Row]) -> list[Term]:
    columns = []
    for index, values in enumerate(zip(*rows, strict=True)):
        name = f'"{task.columns[index]}"' if task.columns else f"column {index + 1}"
        op = Op(f"row[{index}]", name.replace("{", "{{").replace("}", "}}"), 0, name="column")
        if not isinstance(task.train[0].input, list):
            op = op._replace(code="text", words="the text")
        columns.append(op.giving(values))
        columns[-1].probed = tuple(probe[index] for probe in probes)
    return columns


def _scored(task: Task, term: Term, source: str, function: Callable[..., Any]) -> _Candidate:
    """A rule costs more for each test input on which it fails or gives an unusual answer."""
    answers = tuple(_answer(function, value) for value in task.test)
    usual = {outline(example.output) for example in task.train}
    odd = sum(FAILING if a is None else 2 * (outline(a) not in usual) for a in answers)
    return _Candidate(
        term.cost + odd / max(len(answers), 1) + 1.0 * (None in answers), term, source, answers
    )


def _near_best(candidates: list[_Candidate]) -> list[_Candidate]:
    ranked = sorted(candidates, key=lambda candidate: round(candidate.cost, 6))
    close = [candidate for candidate in ranked if candidate.cost <= ranked[0].cost + MARGIN]
    kept = close[:1]
    for candidate in close[1:]:
        if _adds(candidate.answers, [earlier.answers for earlier in kept]):
            kept.append(candidate)
    for candidate in close[1:]:
        if candidate not in kept and _adds(candidate.term.probed, [k.term.probed for k in kept]):
            kept.append(candidate)
    return kept[: 1 + MAX_RIVALS]


def _adds(answers: Sequence[str | None], earlier: Sequence[Sequence[str | None]]) -> bool:
    """Whether, on some input, `answers` has one that none of `earlier` has."""
    return any(
        new is not None and new not in old for new, *old in zip(answers, *earlier, strict=True)
    )


def _best(task: Task, ranked: list[_Candidate]) -> tuple[Rule, str]:
    """The best rule with its `sure`, and the source of `familiar`."""
    best = ranked[0]
    outputs = [example.output for example in task.train]
    used = {part.code for part in best.term.walk() if part.op.name == "column"}
    cells = zip(*(_row(example.input) for example in task.train), strict=True)
    columns = {
        c.code: v
        for c, v in zip(_columns(task, [_row(task.train[0].input)], []), cells, strict=True)
        if c.code in used
    }
    condition = doubt.likeness({**columns, "answer": outputs})
    argument = task.kind.signature(task.train[0].input).partition("(")[2].partition(")")[0]
    source = f"def familiar({argument}, answer: str) -> bool:\n    return {condition}"
    familiar = _load(source, "familiar")
    sure = tuple(
        answer is not None and set(others) <= {answer, None} and familiar(value, answer)
        for value, answer, *others in zip(task.test, *(c.answers for c in ranked), strict=True)
    )
    return replace(_rule(best), sure=sure), source


def _rule(candidate: _Candidate) -> Rule:
    program = standalone(candidate.source, *PRIMITIVES)
    return Rule(f"Write {candidate.term.words}.", program, round(candidate.cost, 2))


def _row(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]


def _load(source: str, name: str) -> Callable[..., Any]:
    defined: dict[str, Callable[..., Any]] = {}
    exec(source, NAMESPACE, defined)
    return defined[name]


def _answer(function: Callable[..., str], value: object) -> str | None:
    try:
        return function(value)
    except MISFIT:
        return None
