"""Objects: field by field, or as another object with some fields changed."""

import re
from collections.abc import Iterator

from abduce.search.value import conditions
from abduce.search.value.solver import PLAIN, Goal, Wanted, exactly
from abduce.search.value.term import MARGIN, Op, Term, best_of, quoted, same

_SPREAD = Op("_0", "all of {0}", 0.5)


def by_field(goal: Goal) -> Iterator[Term | None]:
    keys = [*dict.fromkeys(key for value in goal.values for key in value)]
    steady = [key for key in keys if all(key in value for value in goal.values)]
    fields: dict[str, Term | None] = {}

    def built(own: list[str], rest: Term | None = None) -> Term | None:
        """The fields `own`, after those of `rest`."""
        parts = [rest] if rest else []
        for key in own:
            if key not in fields:
                fields[key] = _field(goal, key)
            if not (field := fields[key]):
                return None
            parts.append(field)
        code = ", ".join(f"**_{at}" for at in range(len(parts)))
        words = "; ".join(f"{{{at}}}" for at in range(len(parts)))
        return Term(Op(f"{{{code}}}", f"an object with {words}", 0), parts)

    for source in goal.scope.terms["object"][:12]:
        if edit := _edit(goal, source, keys):
            yield built(*edit)
    if len(keys) <= 2 * len(steady) + 2:
        yield built(keys)
    if steady and steady != keys:
        others = {
            row: {k: v for k, v in own.items() if k not in steady}
            for row, own in goal.wanted.items()
        }
        if built(steady) and (rest := goal.part(others, len(steady), PLAIN)):
            yield built(steady, Term(_SPREAD, [rest]))


def _field(goal: Goal, key: str) -> Term | None:
    """An object with the one key, or an empty one in the rows that lack it."""
    wanted = {row: value[key] for row, value in goal.wanted.items() if key in value}
    if not (term := goal.part(wanted, 0)):
        return None
    term = _preferring_namesakes(goal, key, term, wanted)
    field = Term(Op(f"{{{key!r}: _0}}", f"{quoted(key)} as {{0}}", 0.5), [term])
    if len(wanted) == len(goal.wanted):
        return field
    holds = conditions.mask([row in wanted for row in range(goal.scope.size)])
    test = best_of([*goal.guards(term, holds), *exactly(goal.tests(), holds, len(goal.wanted))])
    if not test or term.is_shaky:
        return None
    return Term(Op("_0 if _1 else {}", "{0} if {1}", 1), [field, test])


def _preferring_namesakes(goal: Goal, key: str, term: Term, wanted: Wanted) -> Term:
    """Of terms that fit equally, one that mentions the field's own name is likelier."""
    options = [term, *term.twins]
    if {*map(type, wanted.values())} == {bool}:
        holds = conditions.mask([wanted.get(row) is True for row in range(goal.scope.size)])
        tests = goal.like(wanted, 0).tests().get(holds, [])
        options += [own for test in tests for own in (test, *test.twins)]
    stems = [word[:4].lower() for word in re.findall(r"[A-Z]?[a-z]{3,}", key)]
    copies = [own.with_args(own.args) for own in options]
    for own in copies:
        own.is_shaky |= term.is_shaky
        own.cost += 0 if any(stem in own.words().lower() for stem in stems) else MARGIN + 1
    best = best_of(copies) or term
    rebate = best.cost - min(best.cost, term.cost)
    for own in [best, *best.twins]:
        own.cost -= rebate
    return best


def _edit(goal: Goal, source: Term, keys: list[str]) -> tuple[list[str], Term] | None:
    """The keys that must be worked out, and the term that gives all others from `source`."""
    pairs = [(source.values[row], value) for row, value in goal.wanted.items()]
    if not all(type(old) is dict for old, _ in pairs):
        return None
    changed = [
        key
        for key in keys
        if not all(same(old.get(key, ...), new.get(key, ...)) for old, new in pairs)
    ]
    if not (kept := [key for key in keys if key not in changed]):
        return None
    everywhere = [key for key in changed if all(key in new for _, new in pairs)]
    dropped = [
        key
        for key in dict.fromkeys(key for old, _ in pairs for key in old)
        if key not in kept and key not in everywhere
    ]
    options = [Term(_SPREAD, [source])]
    if dropped:
        code = f"{{k: v for k, v in _0.items() if k not in {dropped!r}}}"
        words = f"all of {{0}} but {', '.join(map(quoted, dropped))}"
        options = [Term(Op(code, words, 2 + 1.5 * len(dropped)), [source])]
    if any(key not in new for _, new in pairs for key in kept):
        code = f"{{k: v for k, v in _0.items() if k in {kept!r}}}"
        words = f"whichever of {', '.join(map(quoted, kept))} are in {{0}}"
        options.append(Term(Op(code, words, 2 + 1.5 * len(kept)), [source]))
    rest = best_of(options)
    return (changed, rest) if rest else None
