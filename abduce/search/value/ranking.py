"""Chooses among a term and its twins, and says on which test inputs the choice is sure."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from abduce.search import text
from abduce.search.guard import loaded
from abduce.search.rule import Rule
from abduce.search.value import primitives, texts
from abduce.search.value.goal import MIN_SUPPORT
from abduce.search.value.source import program
from abduce.search.value.term import MARGIN, SORTS, Term, information, types_of
from abduce.tasks import Task, Value
from abduce.tasks.value import json_fault

MAX_VARIANTS, MAX_RULES, FAILURE_COST = 120, 4, 6
Trace = list[tuple[Term, Value]]


class _Tried(NamedTuple):
    cost: float
    term: Term
    answers: list[str | None]  # For each test input, the key of the answer. None where it fails.


def ranked(task: Task, found: Term, helpers: list[tuple[str, Task, Rule]]) -> list[Rule]:
    """The best rule, then the near-best rivals that answer some test input differently."""
    sources, doubted = {name: rule.program for name, _, rule in helpers}, set[int]()
    functions = {name: loaded(source, "transform") for name, source in sources.items()}
    traces = [*enumerate(_traces(found, functions, task.test))] if helpers else []
    for name, own, _ in helpers:  # The text search chooses again, knowing what it will be given.
        inputs = [node.args[0] for node in found.nodes() if node.op.code == f"{name}(_0)"]
        calls = [(at, given) for at, trace in traces for node, given in trace if node in inputs]
        calls = [call for call in calls if not own.kind.input_fault(call[1], own.train[0].input)]
        test = tuple(given for _, given in calls)
        for rule in text.synthesize(replace(own, test=test), texts.EFFORT)[:1] if test else ():
            sources[name], functions[name] = rule.program, loaded(rule.program, "transform")
            doubted |= {at for (at, _), sure in zip(calls, rule.sure, strict=True) if not sure}
    variants = sorted([found, *islice(found.variants(), 2000)], key=lambda term: term.cost)
    tried = (_tried(task, term, functions) for term in variants[:MAX_VARIANTS])
    if not (fitting := [*filter(None, tried)]):
        return []
    best = min(fitting, key=lambda own: own.cost)
    close = [own for own in fitting if own.cost < best.cost + MARGIN]
    shown = [example.input for example in task.train]
    usual = set().union(*map(_cases, _traces(best.term, functions, shown)))
    for at, trace in enumerate(_traces(best.term, functions, task.test)):
        # Where the simplest rule fails, the answer of one that does not is a guess.
        answers = {own.answers[at] for own in close} - {None} | {fitting[0].answers[at]}
        if answers != {best.answers[at] or ""} or not _cases(trace) <= usual:
            doubted.add(at)
    is_sound = (
        len({*map(task.kind.key, shown)}) >= MIN_SUPPORT
        and not any(node.is_shaky for node in best.term.nodes())
        and (best.cost <= 2 + len(shown) or "ints" not in types_of(shown))  # Many rules fit lists.
        and 2 * best.term.cost <= 6 + sum(information(example.output) for example in task.train)
    )
    sure, kept = tuple(is_sound and at not in doubted for at in range(len(task.test))), [best]
    for rival in sorted(close, key=lambda own: own.cost):
        columns = zip(rival.answers, *(own.answers for own in kept), strict=True)
        kept += [rival] * any(new not in (None, *old) for new, *old in columns)
    return [
        Rule(f"Return {term.words()}.", program(term, sources), round(cost, 2), sure * (at == 0))
        for at, (cost, term, _) in enumerate(kept[:MAX_RULES])
    ]


def _tried(task: Task, term: Term, functions: Mapping[str, Any]) -> _Tried | None:
    function = eval(f"lambda value: {term.code()}", {**vars(primitives), **functions})

    def answer(value: Value) -> str | None:
        with suppress(Exception):
            return None if json_fault(result := function(value)) else task.kind.key(result)
        return None

    if any(answer(given) != task.kind.key(wanted) for given, wanted in task.train):
        return None
    answers = [*map(answer, task.test)]
    return _Tried(term.cost + FAILURE_COST * min(answers.count(None), 2), term, answers)


def _traces(term: Term, functions: Mapping[str, Any], inputs: Sequence[Value]) -> Iterator[Trace]:
    """For each input, the value of each part of `term`, each time that the part runs."""
    nodes = term.nodes()

    def note(at: int, value: Value) -> Value:
        trace.append((nodes[at], value))
        return value

    code = term.code(lambda node, code: f"note({nodes.index(node)}, {code})")
    function = eval(f"lambda value: {code}", {**vars(primitives), **functions, "note": note})
    for value in inputs:
        trace: Trace = []
        with suppress(Exception):
            function(value)
        yield trace


def _cases(trace: Trace) -> set[tuple[Term, str]]:
    """The sort of value that each part took. One that no example shows may need its own rule."""
    values = [(node, own) for node, v in trace for own in [v, *(v if type(v) is list else ())]]
    return {(node, "empty" if v == "" else SORTS.get(type(v), "number")) for node, v in values}
