"""The synthesizer for JSON values: reshapes records, and works on lists of numbers."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

from abduce.search import text
from abduce.search.rule import Rule
from abduce.search.value import lists, loops, numbers, objects, solver, texts
from abduce.search.value.scope import Effort, Scope
from abduce.search.value.solver import FULL, GLANCE, Goal, Strategy
from abduce.search.value.source import program
from abduce.search.value.term import FIELD, MARGIN, Op, Term, best_of, information, types_of
from abduce.tasks import Task, Value
from abduce.tasks.value import json_fault

ROUNDS = ((1, 15_000, 100_000, 7), (1, 80_000, 500_000, 16), (3, 400_000, 1_200_000, 0))
"""Each round's breadth, its work for the terms over the input and in all, and the cost of a part
that makes a further round needless."""
MAX_EXAMPLES = 12
MAX_VARIANTS = 60
MAX_RULES = 4
FAILURE_COST = 6
SLIP_COST = 7.0


class _Tried(NamedTuple):
    cost: float
    term: Term
    source: str
    answers: list[str | None]
    """For each test input, the key of the answer. None where it fails."""


def synthesize_quickly(task: Task) -> list[Rule]:
    return synthesize(task, rounds=2)


def synthesize(task: Task, rounds: int = len(ROUNDS)) -> list[Rule]:
    """The best rule, then the near-best rivals that answer some test input differently."""
    examples = task.train[:MAX_EXAMPLES]
    inputs = [example.input for example in examples]
    effort = Effort(_is_numeric(inputs))
    name = "input" if type(inputs[0]) is dict else "the input"
    wanted = dict(enumerate(example.output for example in examples))
    # Long rules for one number fit by chance more often than not.
    best, scale = None, 0.05 if "number" in types_of(inputs) else 1
    for number, (breadth, for_terms, work, good_enough) in enumerate(ROUNDS[:rounds]):
        effort.breadth, effort.left = breadth, work * scale
        if number < 2:
            effort.summarises, effort.text_failures = number > 0, (2 * rounds - 3) * number
            root = Term(Op("value", name, 1, FIELD), (), inputs)
            root.is_local = True
            scope = Scope([root], effort)
        scope.grow(for_terms * scale)
        limit = best.cost + MARGIN if best else 1e9
        best = best_of([best, Goal(scope, wanted, limit, FULL, _strategies).solve()])
        if best and (
            _dearest_part(best) <= good_enough or _is_convincing(best, [*wanted.values()])
        ):
            break
    return _ranked(task, best, effort) if best else []


def _strategies(goal: Goal) -> list[tuple[Strategy, float]]:
    """The ways to split a goal up, likeliest first, for what it wants."""
    is_numeric, is_thorough = goal.scope.effort.is_numeric, goal.depth > GLANCE
    if goal.types == {bool}:
        return [(solver.truth, 1)]
    if goal.types <= {int, float}:
        more = [numbers.combined, lists.by_condition] if is_numeric else [texts.searched]
        return [(strategy, 1) for strategy in [numbers.fitted, *more * is_thorough]]
    if not is_thorough:
        return [(lists.end_to_end, 1)] * (goal.types == {list} and is_numeric)
    if goal.types == {list} and is_numeric:
        first = [(lists.end_to_end, 0.3), (lists.item_by_item, 0.4), (lists.by_condition, 0.3)]
        return [*first, (loops.looped, 0.5), (lists.rearranged, 0.4)]
    if goal.types == {list}:
        return [(loops.looped, 0.8), (lists.item_by_item, 0.8), (lists.end_to_end, 0.5)]
    if goal.types == {dict}:
        both: list[tuple[Strategy, float]] = [(objects.by_field, 0.8), (loops.looped, 0.8)]
        return both if len({*map(frozenset, goal.values)}) == 1 else both[::-1]
    return [(texts.joined, 0.5), (texts.searched, 1)] * (goal.types == {str})


def _is_convincing(term: Term, outputs: list[Value]) -> bool:
    """Whether it explains so much that a search for a better one would be wasted."""
    has_branch = any(node.op.code == solver.IF.code for node in term.nodes())
    evidence = sum(map(information, outputs))
    return len(outputs) >= 6 and term.cost * (12 if has_branch else 6) <= evidence


def _is_numeric(values: list[Value]) -> bool:
    items = [item for value in values if type(value) is list for item in value]
    return _is_numeric(items) if items else "number" in types_of(values)


def _dearest_part(term: Term) -> float:
    """An object's fields are found one by one, so its cost says little about any of them."""
    is_object = term.op.code.startswith("{") and " for " not in term.op.code
    return max(map(_dearest_part, term.args)) if is_object and term.args else term.cost


def _ranked(task: Task, found: Term, effort: Effort) -> list[Rule]:
    helpers = {own.name: own for own in effort.texts.values() if own}
    sources = {name: own.rule.program for name, own in helpers.items()}
    doubted = _revise_texts(task, found, helpers, sources)
    tried: dict[str, _Tried | None] = {}

    def ranked(terms: list[Term]) -> list[_Tried]:
        for term in terms:
            if (source := program(term, sources)) not in tried:
                tried[source] = _tried(task, term, source)
        return sorted(filter(None, tried.values()), key=lambda own: own.cost)

    # A twin that also runs on the test inputs takes the place of a part that does not.
    for _ in range(4):
        variants = sorted(islice(found.variants(), 20 * MAX_VARIANTS), key=lambda term: term.cost)
        if not (options := ranked([found, *variants[:MAX_VARIANTS]])):
            return []
        if options[0].term is found or None not in options[0].answers:
            break
        found = options[0].term
    best = options[0]
    close = [own for own in options if own.cost <= best.cost + MARGIN]
    evidence = sum(information(example.output) for example in task.train)
    if effort.is_numeric and best.term.cost > 10 and type(task.train[0].input) is list:
        sizes = [len(example.input) for example in task.train]  # A rule by places may end there.
        doubted |= {
            at for at, own in enumerate(task.test) if type(own) is not list or len(own) < min(sizes)
        }
    usual = _contents([example.output for example in task.train])
    answers = [json.loads(answer or "null") for answer in best.answers]
    doubted |= {at for at, answer in enumerate(answers) if not _contents([answer]) <= usual}
    is_sound = (
        len({task.kind.key(example.input) for example in task.train}) >= solver.MIN_SUPPORT
        and not any(node.is_shaky for node in best.term.nodes())
        and 2 * best.term.cost <= evidence + 6
    )
    sure = tuple(
        is_sound and answer is not None and at not in doubted and set(others) <= {answer, None}
        for at, (answer, *others) in enumerate(zip(*(own.answers for own in close), strict=True))
    )
    kept = [best]
    for rival in close:
        columns = zip(rival.answers, *(own.answers for own in kept), strict=True)
        kept += [rival] * any(new not in (None, *old) for new, *old in columns)
    return [
        Rule(f"Return {own.term.words()}.", own.source, round(own.cost, 2), sure * (own is best))
        for own in kept[:MAX_RULES]
    ]


def _contents(values: list[Value], depth: int = 0) -> set[tuple[int, str]]:
    """The kinds of values at each depth. A null or empty text that no example has is a surprise."""
    found = {
        (depth, "empty" if v == "" else type(v).__name__.replace("float", "int")) for v in values
    }
    inner = [
        own.values() if type(own) is dict else own for own in values if type(own) in (list, dict)
    ]
    return found | (_contents([*chain(*inner)], depth + 1) if inner else set())


def _revise_texts(
    task: Task, term: Term, helpers: dict[str, texts.TextRule], sources: dict[str, str]
) -> set[int]:
    """Has the text search choose again, knowing its test inputs. Gives those that it doubts."""
    doubted: set[int] = set()
    for name, helper in helpers.items():
        if not any(node.op.code.startswith(f"{name}(") for node in term.nodes()):
            continue
        others = {other: source for other, source in sources.items() if other != name}
        namespace, calls = _loaded(program(term, others)), list[tuple[int, Value]]()
        for at, value in enumerate(task.test):
            namespace[name] = _noting(_loaded(sources[name])["transform"], at, calls)
            with suppress(Exception):
                namespace["transform"](value)
        fault, first = helper.task.kind.input_fault, helper.task.train[0].input
        doubted |= {at for at, given in calls if fault(given, first)}
        calls = [(at, given) for at, given in calls if not fault(given, first)]
        tests = tuple(given for _, given in calls)
        if tests and (rules := text.synthesize_quickly(replace(helper.task, test=tests))):
            sources[name] = rules[0].program
            doubted |= {at for (at, _), sure in zip(calls, rules[0].sure, strict=True) if not sure}
    return doubted


def _noting(function: Callable[[Any], Any], at: int, calls: list[tuple[int, Value]]) -> Any:
    def noted(given: Value) -> Value:
        calls.append((at, given))
        return function(given)

    return noted


def _tried(task: Task, term: Term, source: str) -> _Tried | None:
    function = _loaded(source)["transform"]

    def answer(value: Value) -> str | None:
        with suppress(Exception):
            return None if json_fault(result := function(value)) else task.kind.key(result)
        return None

    if any(answer(given) != task.kind.key(wanted) for given, wanted in task.train):
        return None
    answers = [*map(answer, task.test)]
    return _Tried(term.cost + FAILURE_COST * min(answers.count(None), 2), term, source, answers)


def _loaded(source: str) -> dict[str, Any]:
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    return namespace
