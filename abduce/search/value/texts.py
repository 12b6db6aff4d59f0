"""Text that is no field as it stands: a list joined, or the text search's rule on some fields."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from abduce.search import text
from abduce.search.rule import Rule
from abduce.search.value.catalogue import SEPARATORS
from abduce.search.value.loops import looped
from abduce.search.value.solver import Goal
from abduce.search.value.term import Op, Term, encoded
from abduce.tasks import Task, Value, make_task

MAX_FIELDS = 4
MAX_LENGTH = 300
MAX_EXAMPLES = 12
MAX_SEARCHES = 8
LEAST_COST = 4


@dataclass(frozen=True)
class TextRule:
    """A function that the text search wrote, and what it was given."""

    name: str
    task: Task
    rule: Rule

    def op(self, arity: int) -> Op:
        cells = ", ".join(f"_{at}" for at in range(arity))
        given = ", ".join(f"{{{at}}}" for at in range(arity))
        sentence = self.rule.sentence.rstrip(".").replace("{", "{{").replace("}", "}}")
        code = f"{self.name}([{cells}])" if arity > 1 else f"{self.name}({cells})"
        return Op(code, f"this of {given}: «{sentence}»", LEAST_COST + self.rule.cost / 2)


def joined(goal: Goal) -> Iterator[Term | None]:
    for separator in SEPARATORS:
        op = Op(f"{separator!r}.join(_0)", f"{{0}} joined by {separator!r}", 2)
        if any(separator in own for own in goal.values):
            for source in goal.scope.terms["texts"][:300]:  # Its items may hold the separator.
                values = op.run([source])
                if all(values[row] == own for row, own in goal.wanted.items()):
                    yield Term(op, [source])
            goal.scope.effort.left -= 5 * len(goal.scope.terms["texts"][:300])
    for separator in SEPARATORS[:9]:
        op = Op(f"{separator!r}.join(_0)", f"{{0}} joined by {separator!r}", 2)
        lists: dict[int, Value] = {
            row: own.split(separator) if own else [] for row, own in goal.wanted.items()
        }
        if len({*map(len, lists.values())}) > 1:
            yield from (term and Term(op, [term]) for term in looped(goal.like(lists, op.cost)))


def searched(goal: Goal) -> Iterator[Term | None]:
    """For numbers too, which may be cut out of text."""
    effort, is_text = goal.scope.effort, goal.types == {str}
    outputs = [*map(str, goal.values)]
    if goal.limit < LEAST_COST + 9 or max(map(len, outputs)) > MAX_LENGTH or len({*outputs}) < 2:
        return
    if not (fields := _ingredients(goal, outputs, is_text)):
        return
    rows = [[field.values[row] for field in fields] for row in goal.wanted]
    pairs = [(row if len(row) > 1 else row[0], own) for row, own in zip(rows, outputs, strict=True)]
    if len({*map(encoded, rows)}) < len({*map(encoded, pairs)}):
        return  # The same fields would have to give different text.
    if (key := encoded(pairs)) not in effort.texts and effort.text_failures > 0:
        task = make_task(pairs, kind="text")
        rules = text.synthesize_quickly(task) if len(effort.texts) < MAX_SEARCHES else []
        effort.text_failures -= not rules
        effort.texts[key] = (
            TextRule(f"text_{len(effort.texts) + 1}", task, rules[0]) if rules else None
        )
    if found := effort.texts.get(key):
        term = Term(found.op(len(fields)), fields)
        number = "int" if goal.types == {int} else "float"
        yield term if is_text else Term(Op(f"{number}(_0)", "{0}, as a number", 1), [term])


def _ingredients(goal: Goal, outputs: Sequence[str], is_text: bool) -> list[Term]:
    """The few fields that together hold most of the outputs' letters and digits."""
    fields = []
    for term in goal.scope.terms["text"][:150]:
        values = [term.values[row] for row in goal.wanted]
        is_made = not (term.args[0] if term.op.code == "str(_0)" else term).is_field
        is_usable = all(type(value) is str and len(value) <= MAX_LENGTH for value in values)
        if is_usable and not is_made and term.cost <= 7 and (is_text or "str(" not in term.op.code):
            fields.append((term, [value.lower() for value in values[:MAX_EXAMPLES]]))
    left = [output.lower() for output in outputs[:MAX_EXAMPLES]]
    # What every output has may be fixed text.
    for word in set.intersection(*({*re.findall(r"[^\W\d_]+", own)} for own in left)):
        left = [re.sub(rf"(?<![^\W\d_]){word}(?![^\W\d_])", "\0", own) for own in left]
    total, chosen = _letters(left), list[Term]()
    while fields and len(chosen) < MAX_FIELDS and _letters(left):
        goal.scope.effort.left -= len(fields) * len(left) * 25
        options = [(term, [*map(_without, left, values)], values) for term, values in fields[:40]]
        term, after, _ = min(
            options, key=lambda o: _letters(o[1]) + o[0].cost / 2 + _letters(o[2]) / 30
        )
        if sum(map(str.__ne__, left, after)) < 0.6 * len(left):
            break
        chosen.append(term)
        left = after
    return chosen if _letters(left) <= total / 2 else []


def _without(output: str, field: str) -> str:
    """`output` with the longest stretch that it shares with `field` blotted out."""
    if field and field in output:
        return output.replace(field, "\0")
    at, start, size = SequenceMatcher(None, output, field, autojunk=False).find_longest_match()
    is_telling = (
        size > 2 or size == len(output) or (size and not field[start - 1 : start].isalnum())
    )
    return output[:at] + "\0" + output[at + size :] if is_telling else output


def _letters(texts: Sequence[Value]) -> int:
    return sum(map(str.isalnum, "".join(texts)))
