"""Text that is no field as it stands: a list joined, or the text search's rule on some fields."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from abduce.search import text
from abduce.search.value.catalogue import AS_FLOAT, AS_INT, AS_TEXT, SEPARATORS
from abduce.search.value.goal import Goal, Wanted
from abduce.search.value.lists import listed
from abduce.search.value.loops import looped
from abduce.search.value.term import Op, Term, constant, encoded
from abduce.tasks import make_task

MAX_FIELDS, MAX_LENGTH, LEAST_COST = 4, 300, 6
EFFORT = 0.1  # The share of its usual work that the text search gets.
_JOINED = Op("", 2, "_1.join(_0)", "{0} joined by {1}")
_WORD = re.compile(r"[^\W\d_]+|\d+")


def joined(goal: Goal) -> Iterator[Term | None]:
    for separator in [own for own in SEPARATORS if own in "".join(goal.values)]:
        glue = constant(separator, goal.scope.size, 0)
        for term in (_JOINED(source, glue) for source in goal.scope.terms["texts"][:300]):
            goal.effort.left -= 8
            yield term if goal.is_met_by(term) else None
        lists: Wanted = {at: own.split(separator) * bool(own) for at, own in goal.wanted.items()}
        if len({*map(len, lists.values())}) > 1:
            for parts in looped(replace(goal, wanted=lists)):
                yield parts and Term(_JOINED, [parts, glue])


def searched(goal: Goal) -> Iterator[Term | None]:
    """For numbers too, which may be cut out of text."""
    effort, outputs = goal.effort, [*map(str, goal.values)]
    if goal.limit < LEAST_COST + 6 or max(map(len, outputs)) > MAX_LENGTH or len({*outputs}) < 2:
        return
    fields = _ingredients(goal, [output.lower() for output in outputs[:12]])
    rows = [[field.values[row] for field in fields] for row in goal.wanted]
    pairs = [*zip((row[0] if len(row) == 1 else row for row in rows), outputs, strict=True)]
    if len({*map(encoded, rows)}) < len({*map(encoded, pairs)}):
        return  # The same fields would have to give different text.
    if (key := encoded(pairs)) not in effort.texts and effort.text_searches > 0:
        rules = text.synthesize(task := make_task(pairs[:40], kind="text"), EFFORT)
        effort.texts[key] = rules and (f"text_{len(effort.texts) + 1}", task, rules[0])
        effort.text_searches -= 1 if rules else 2  # One that finds nothing takes longer.
    for name, _, rule in filter(None, [effort.texts.get(key)]):
        sentence = rule.sentence.rstrip(".").replace("{", "{{").replace("}", "}}")
        op = Op("", LEAST_COST + rule.cost / 2, f"{name}(_0)", f"this of {{0}}: «{sentence}»")
        term = Term(op, [listed(fields) if fields[1:] else fields[0]])
        as_number = AS_FLOAT if float in goal.types else AS_INT
        yield term if str in goal.types else Term(as_number, [term])


def _ingredients(goal: Goal, outputs: Sequence[str]) -> list[Term]:
    """The few fields that together hold most of the outputs' letters and digits."""
    fixed = " ".join(set.intersection(*({*re.findall(r"[^\W\d_]+", own)} for own in outputs)))
    left = _held(outputs, outputs) - _held(outputs, [fixed] * len(outputs))
    total, chosen, fields = len(left), list[Term](), []
    for term in goal.scope.terms["text"][:60]:
        values = [term.values[row] for row in goal.wanted]
        is_field = (term.args[0] if term.op is AS_TEXT and str in goal.types else term).is_field
        if is_field and all(type(value) is str and len(value) <= MAX_LENGTH for value in values):
            goal.effort.left -= 15 * len(outputs)
            fields.append((term, _held(outputs, values), term.cost / 2 + len(values[0]) / 10))
    while fields and len(chosen) < MAX_FIELDS:
        term, held, _ = max(fields, key=lambda field: len(field[1] & left) - field[2])
        if len({row for row, _ in held & left}) < 0.6 * len(outputs):
            break
        chosen, left = [*chosen, term], left - held
    return chosen if len(left) <= total / 2 else []


def _held(outputs: Sequence[str], fields: Sequence[str]) -> set[tuple[int, int]]:
    """The rows and places of the outputs' characters that are in words shared with the fields."""
    found = set[tuple[int, int]]()
    for row, (output, field) in enumerate(zip(outputs, map(str.lower, fields), strict=False)):
        for word in [word for word in _WORD.findall(f"{output} {field}") if word in field]:
            found.update((row, n) for at in re.finditer(word, output) for n in range(*at.span()))
    return found
