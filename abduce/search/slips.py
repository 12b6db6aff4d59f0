"""Finds the rule that all examples but one support, since that one may hold a slip."""

import copy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from abduce.search.guard import loaded
from abduce.search.rule import Rule
from abduce.tasks import Task, Value
from abduce.tasks.task import plain

MIN_EXAMPLES = 4
"""With fewer, the others could not outvote the odd one."""
EFFORT = 0.4
"""All the searches for a slip together may do this share of one search's work."""

Search = Callable[[Task, float], list[Rule]]
"""A synthesizer, given the share of its usual work that it may do."""


def despite_a_slip(task: Task, search: Search, slip_cost: float) -> list[Rule]:
    """The rules that fit every example, unless a far simpler one fits all but one.

    `slip_cost` is what a rule of this kind must save, at the least, to be worth missing a typo.
    """
    fitting = search(task, 1.0)
    count, dearest = len(task.train), fitting[0].cost if fitting else float("inf")
    is_sure = bool(fitting and task.test) and all(fitting[0].sure)
    if count < MIN_EXAMPLES or dearest <= slip_cost * (3 if is_sure else 1):
        return fitting
    found: list[tuple[float, Rule]] = []
    parts = 3 if count >= 6 else 4
    # A rule that beats a short one is very short, so it takes little work to find.
    effort = EFFORT / parts * (0.25 if dearest <= 2.5 * slip_cost else 1)
    for part in range(parts):  # One part holds the slip, so the search without it is clean.
        kept = tuple(pair for at, pair in enumerate(task.train) if at % parts != part)
        held = tuple(pair.input for pair in task.train[part::parts][:8])
        if len({task.kind.key(pair.output) for pair in kept}) == 1:
            continue
        for rule in search(replace(task, train=kept, test=held + task.test[:8]), effort):
            if miss := _only_miss(task, rule):
                odd, changed, length = miss
                # More than a typo is likelier a case that the rule lacks, so it pays by its size.
                is_typo = changed <= (4 if length >= 12 else 2)
                cost = rule.cost + (slip_cost if is_typo else 2 * slip_cost + changed)
                found.append((cost, replace(rule, sure=(), odd=odd)))
                if cost < dearest and rule.sure and all(rule.sure):
                    return [found[-1][1]]
    cost, best = min(found, key=lambda pair: pair[0], default=(dearest, None))
    return [best] if best and cost < dearest else fitting


def _only_miss(task: Task, rule: Rule) -> tuple[int, int, int] | None:
    """The one example that the rule misses, by how many characters, and of how many."""
    function = loaded(rule.program, "transform")
    answers = [answer_key(task, function, pair.input) for pair in task.train]
    wanted = [task.kind.key(pair.output) for pair in task.train]
    missed = [at for at, answer in enumerate(answers) if answer != wanted[at]]
    if len(missed) != 1 or (given := answers[missed[0]]) is None:
        return None
    typed = wanted[missed[0]]
    if len(given) == len(typed):
        changed = sum(map(str.__ne__, given, typed))
    else:
        edits = SequenceMatcher(None, given[:2000], typed[:2000], autojunk=False).get_opcodes()
        changed = sum(max(b - a, d - c) for tag, a, b, c, d in edits if tag != "equal")
    return missed[0], changed, len(typed)


def answer_key(task: Task, function: Callable[[Any], Any], given: Value) -> str | None:
    if task.kind.takes_array:
        import numpy

        given = numpy.array(given)
    with suppress(Exception):
        return task.kind.key(plain(function(copy.deepcopy(given))))
    return None
