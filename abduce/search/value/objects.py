"""Objects: field by field, as another object with some fields changed, or from a list of pairs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from abduce.search.value.goal import Goal
from abduce.search.value.lists import item_by_item, listed
from abduce.search.value.loops import looped
from abduce.search.value.term import Op, Term, constant, same

_FIELD = Op("", 0.5, "{_0: _1}", "{0} as {1}")
_ONLY_IF = Op("", 1, "_0 if _1 else {}", "{0} if {1}")
_ALL = Op("", 0.5, "_0", "all of {0}")
_EXCEPT = Op("", 2, "{k: v for k, v in _0.items() if k not in _1}", "all of {0} but {1}")
_FROM_PAIRS = Op("", 0, "dict(_0)", "an object whose keys and values are {0}")


def from_pairs(goal: Goal) -> Iterator[Term | None]:
    """For keys that come from the input."""
    pairs = replace(goal, wanted=goal.each(lambda value: [*value.items()]))
    for strategy in [looped, item_by_item][: len({*map(tuple, goal.values)})]:
        yield from (term and Term(_FROM_PAIRS, [term]) for term in strategy(pairs))


def by_field(goal: Goal) -> Iterator[Term | None]:
    keys = [*dict.fromkeys(key for value in goal.values for key in value)]
    field = cache(lambda key: _field(goal, key))

    def built(own: list[str], *rest: Term) -> Term | None:
        """The fields `own`, after those of `rest`."""
        if not own or not all(map(field, own)):
            return rest[0] if rest and not own else None
        return listed([*rest, *filter(None, map(field, own))], "{%s}", "an object with", "**")

    for source in goal.scope.terms["object"][:12]:
        if edit := _edit(goal, source, keys):
            yield built(*edit)
    if len(keys) <= 2 * len(set(keys).intersection(*goal.values)) + 2:  # Else they are data.
        yield built(keys)


def _field(goal: Goal, key: str) -> Term | None:
    """An object with the one key, or an empty one in the rows that lack it."""
    wanted = {row: value[key] for row, value in goal.wanted.items() if key in value}
    if not (term := goal.part(wanted, 0, name=key)):
        return None
    field = Term(_FIELD, [constant(key, cost=0), term])
    if len(wanted) == len(goal.wanted):
        return field
    test = goal.test_for(goal.rows_where(lambda value: key in value), term)
    return Term(_ONLY_IF, [field, test]) if test and not term.is_shaky else None


def _edit(goal: Goal, source: Term, keys: list[str]) -> tuple[list[str], Term] | None:
    """The keys that must be worked out, and the term that gives all others from `source`."""
    pairs = [(source.values[row], value) for row, value in goal.wanted.items()]
    if not all(type(old) is dict for old, _ in pairs):
        return None
    kept = [k for k in keys if all(same(old.get(k, ...), new.get(k, ...)) for old, new in pairs)]
    changed = [key for key in keys if key not in kept]
    staying = {*kept, *(key for key in changed if all(key in new for _, new in pairs))}
    dropped = [*dict.fromkeys(key for old, _ in pairs for key in old if key not in staying)]
    rest = Term(_EXCEPT, [source, constant(dropped, cost=1.5 * len(dropped))])
    # A field that was null wherever it was dropped may have been dropped for being null.
    rest.is_shaky = any(all(old.get(key) is None for old, _ in pairs) for key in dropped)
    return (changed, rest if dropped else Term(_ALL, [source])) if kept else None
