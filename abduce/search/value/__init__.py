"""The synthesizer for JSON values: reshapes records, and works on lists of numbers.

A `Scope` lists short terms from the input up. A `Goal` splits the output from the top down, by the
strategies chosen here, until the scope has a term for each part.
"""

from abduce.search.rule import Rule
from abduce.search.value import lists, loops, numbers, objects, texts
from abduce.search.value.goal import FULL, GLANCE, ONE_BRANCH, PLAIN, Goal, Way, branched
from abduce.search.value.ranking import ranked
from abduce.search.value.scope import Effort, Scope
from abduce.search.value.term import MARGIN, SORTS, Term, best_of, information, types_of, variable
from abduce.tasks import Task, Value

# Each round's work for the terms over the input and in all, and the cost of a part that is so
# short that no further round is needed.
ROUNDS = ((30_000, 100_000, 7), (100_000, 400_000, 16), (700_000, 2_800_000, 0))
ALL_WORK, RECORD_WORK = 3_300_000, 2_300_000  # On records, the text searches take time as well.
MAX_EXAMPLES, TEXT_SEARCHES = 12, 8
DEAREST = 48  # Of a rule for numbers. Dearer ones only fit by chance.
SLIP_COST = 7.0

_WAYS: list[Way] = [  # Likeliest first.
    ({int, float}, GLANCE, numbers.fitted, 1),
    ({dict}, GLANCE, objects.by_field, 0.8),
    ({dict}, PLAIN, objects.from_pairs, 0.8),
    ({tuple}, GLANCE, lists.item_by_item, 1),  # a key and its value
    ({list}, GLANCE, lists.end_to_end, 0.3),
    ({list}, GLANCE, lists.item_by_item, 0.4),
    ({list}, FULL, lists.staged, 0.45),
    ({list}, PLAIN, loops.looped, 0.55),
    ({int, float}, PLAIN, texts.searched, 1),
    ({str}, PLAIN, texts.joined, 0.5),
    ({str}, PLAIN, texts.searched, 1),
    ({*SORTS, int, float}, ONE_BRANCH, branched, 0.5),
    ({list}, FULL, lists.peeled, 1),
]


def synthesize(task: Task, effort: float = 1.0) -> list[Rule]:
    """The best rule, then its rivals. `effort` is the share of the usual work that it may do."""
    inputs, outputs = map(list, zip(*task.train[:MAX_EXAMPLES], strict=True))
    work = Effort(_is_numeric(inputs), round(TEXT_SEARCHES * effort + 1))
    root = variable("value", "input" if type(inputs[0]) is dict else "the input", inputs)
    scope, best = Scope([root], work), None
    allowance = effort * (ALL_WORK if work.is_numeric else RECORD_WORK)
    if "number" in types_of(inputs):  # Long rules for one number fit by chance more often than not.
        allowance /= 20
    for work.round, (for_terms, total, short) in enumerate(ROUNDS, 1):
        work.left, allowance = min(total, allowance), allowance - total
        for term in loops.short_loops(scope) if work.round == 2 else ():
            scope.add(term.run_on(inputs))
        scope.grow(for_terms * work.left / total)
        limit = best.cost + MARGIN if best else DEAREST if work.is_numeric else 1e9
        goal = Goal(scope, dict(enumerate(outputs)), limit, FULL, _WAYS)
        best = best_of([best, goal.solve()])
        if allowance <= 0 or (best and _is_settled(best, outputs, short)):
            break
    return ranked(task, best, [*filter(None, work.texts.values())]) if best else []


def _is_settled(term: Term, outputs: list[Value], short: float) -> bool:
    """Whether it is so short, or explains so much, that no better one is worth looking for."""
    times = 12 if any(" else " in node.op.code for node in term.nodes()) else 6
    explains_much = len(outputs) >= 6 and times * term.cost <= sum(map(information, outputs))
    return _dearest_part(term) <= short * (2 if explains_much else 1)


def _dearest_part(term: Term) -> float:
    """An object's fields are found one by one, so its cost says little about any of them."""
    is_object = term.op.code.startswith("{") and term.args
    return max(map(_dearest_part, term.args)) if is_object else term.cost


def _is_numeric(values: list[Value]) -> bool:
    items = [item for value in values if type(value) is list for item in value]
    return _is_numeric(items) if items else "number" in types_of(values)
