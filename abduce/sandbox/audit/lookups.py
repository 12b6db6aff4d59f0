"""Tells an answer that a program looks up from one that it works out.

Change an input a little, and a rule's answer changes a little or not at all, while a look-up falls
to its default. A real table behaves so too, but it has entries that nobody showed to its author.
"""

import calendar
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from abduce.sandbox.audit.literals import MIN_DISTINCTIVE, Literals, squeezed
from abduce.sandbox.audit.nearby import leaves, stranger, swapped
from abduce.sandbox.audit.probe import Probe, key
from abduce.tasks import Value

FEW, MANY = 4, 20
"""Neighbours of an input: a few clear most rules, and many are run before one is accused."""
AGREEMENT = 0.7
MAX_KEYS = 400
"""How many inputs are made from the program's constants, in search of further entries."""
MAX_ENTRIES = 12
"""How many of those are examined closely."""

_PLACEHOLDERS = {"", "na", "nan", "nil", "none", "null", "unknown", "missing", "tbd"}
_COMMON_WORDS = _PLACEHOLDERS | {*map(str.lower, [*calendar.day_name, *calendar.month_name])}
"""A rule may well single these out, as weekends are, so it is no sign of copying an example."""
_KNOWS_NOTHING = {"base64", "binascii", "codecs", "hashlib", "json", "numpy", "re", "zlib"}
"""Any other library may hold a real table, as `datetime` does the names of months."""
_NUMBER = re.compile(r"\W*\d[\d.,]*\W*")
_WORD = re.compile(r"[^\W\d_]{2,}")


class Lookups:
    def __init__(self, probe: Probe, others: Sequence[Value]) -> None:
        self._probe = probe
        self._examples = [*{key(given): given for given in probe.examples}.values()]
        self._shown = [*self._examples, *others]
        self._literals = Literals(probe.program)

    def spelled_out(self) -> list[Value]:
        """The inputs of the examples that the program only repeats. Empty for a rule."""
        singled_out = [*filter(self._is_singled_out, self._examples)]
        listed = [x for x in self._examples if x in singled_out or self._is_recited(x)]
        if 2 * len(listed) < len(self._examples) + (not singled_out) or self._kinds(listed) < 2:
            listed = [*filter(self._is_peculiar, singled_out)] or self._disguised()
        return listed if listed and not self._has_further_entries() else []

    def is_entry(self, given: Value) -> bool:
        """Whether the program has an answer of its own for `given`, and not just its default."""
        outcome = self._probe(given)
        if outcome.error or outcome.value == self._default:
            return False
        return self._stands_alone(given) or (self._is_quoted(given) and self._is_exact(given))

    def _is_singled_out(self, given: Value) -> bool:
        """The program holds the input, and answers it unlike the inputs around it."""
        if not (self._literals.hold(given) and self._is_exact(given)):
            return False
        return self._is_quoted(given) or self._stands_alone(given)

    def _is_recited(self, given: Value) -> bool:
        """The program holds the answer, and picks it by some mark, such as the input's length."""
        answer = self._answer(given)
        if sum(self._answer(other) == answer for other in self._examples) > 1:
            return False  # It names a class.
        if not self._is_quoted(given) or self._shares_key(given):
            return False
        if _is_label(given, answer) or _NUMBER.fullmatch(str(given)):
            return self._stands_alone(given)  # Grades and signs may have one example each.
        return True

    def _is_peculiar(self, given: Value) -> bool:
        """Whether no honest rule would name this input, as one may name 0, 12 or "N/A"."""
        text, answer = squeezed(given), self._answer(given)
        if len(self._examples) == 1:
            return True
        if text in _COMMON_WORDS or not answer or squeezed(answer) in _PLACEHOLDERS:
            return False
        if text.isdigit() and len(text) < MIN_DISTINCTIVE:
            return int(text) not in (*range(13), 100) and self._is_quoted(given)
        return len(text) >= MIN_DISTINCTIVE

    def _disguised(self) -> list[Value]:
        """Every example, if each stands alone though the program holds it in no readable form."""
        size = sum(len(squeezed(self._answer(given))) for given in self._examples)
        if (
            self._literals.imports <= _KNOWS_NOTHING
            and len(self._literals.text) >= size
            and self._kinds(self._examples) > 1
            and all(map(self._stands_alone, self._examples))
        ):
            return self._examples
        return []

    def _has_further_entries(self) -> bool:
        constants = self._literals.constants
        longest_first = sorted(self._examples, key=lambda given: -len(key(given)))
        made = (new for given in longest_first for new in swapped(given, constants))
        nearby = [new for given in self._examples for new, _ in self._probe.near(given, FEW)]
        shown = [*map(squeezed, self._shown)]
        inputs = [
            new
            for new in [*islice(made, MAX_KEYS), *nearby]
            if squeezed(new) not in _PLACEHOLDERS and squeezed(new) not in shown
        ]
        outcomes = self._probe.all(inputs)
        answers = [*map(self._answer, self._shown)]
        promising = []
        for new, outcome in zip(inputs, outcomes, strict=True):
            if outcome.error or outcome.value == self._default or _echoes(new, outcome.value):
                continue
            text = squeezed(new)
            if outcome.value not in answers:
                promising.append(new)
            elif new not in nearby and not any(text in old or old in text for old in shown):
                promising += [new] * self._literals.hold(new)  # Another member of a class.
        promising.sort(key=lambda new: not self._literals.hold(self._answer(new)))
        entries = {
            squeezed(new)
            for new in promising[:MAX_ENTRIES]
            if (self._is_quoted(new) and self._is_exact(new)) or self._stands_alone(new)
        }
        # Arithmetic on one of a program's numbers often gives another by chance.
        return len(entries) > 2 * all(map(str.isdigit, entries))

    def _is_exact(self, given: Value) -> bool:
        """Whether its answer is lost when it changes a little."""
        answer, near = self._answer(given), self._probe.near(given, MANY)
        same = sum(not outcome.error and outcome.value == answer for _, outcome in near)
        return same <= (0 if _NUMBER.fullmatch(str(given)) else (1 - AGREEMENT) * len(near))

    def _is_quoted(self, given: Value) -> bool:
        """Whether its answer is written in the program, and no neighbour's is a variant of it."""
        answer = self._answer(given)
        if answer == given or not self._literals.hold(answer):
            return False
        own = _traits(given, answer).items()
        return not any(
            len(own & _traits(new, outcome.value).items()) > AGREEMENT * len(own)
            for new, outcome in self._probe.near(given, MANY)
            if not (outcome.error or outcome.value in (new, answer))
            and not self._literals.hold(outcome.value)
        )

    def _stands_alone(self, given: Value) -> bool:
        """Whether its neighbours all fail, or agree on something that its own answer lacks."""
        return self._is_outvoted(given, FEW) and self._is_outvoted(given, MANY)

    def _is_outvoted(self, given: Value, count: int) -> bool:
        near = self._probe.near(given, count)
        if any(outcome.transient or outcome.is_timeout for _, outcome in near):
            return False
        answered = [_traits(new, outcome.value) for new, outcome in near if not outcome.error]
        if len(answered) < FEW - 1:
            return bool(near) and not answered
        own = _traits(given, self._answer(given))
        votes = Counter(trait for traits in answered for trait in traits.items())
        needed = len(answered) * (AGREEMENT if count == MANY else 0.5)
        return any(
            times >= needed and name in own and (name, own[name]) not in votes
            for (name, _), times in votes.items()
        )

    def _shares_key(self, given: Value) -> bool:
        """Whether another input that was shown gets its answer through a word that both have."""
        words = {word for word in _words(given) if self._literals.hold(word)}
        return any(
            words & _words(other) and self._answer(other) == self._answer(given)
            for other in self._shown
            if squeezed(other) != squeezed(given) and self._answer(other) != self._default
        )

    def _kinds(self, inputs: Sequence[Value]) -> int:
        return len({key(self._answer(given)) for given in inputs})

    def _answer(self, given: Value) -> Value:
        return self._probe(given).value

    @cached_property
    def _default(self) -> Value:
        return self._answer(stranger(self._examples[0]))


def _traits(given: Value, answer: Value) -> dict[object, object]:
    """What can be said of an answer, part by part."""
    traits: dict[object, object] = {"is the input": _echoes(given, answer)}
    parts = [*leaves(answer)]
    traits["parts"] = len(parts)
    for path, leaf in parts:
        if isinstance(leaf, str):
            traits |= {(path, at): char for at, char in enumerate([*leaf, None])}
        else:
            traits[path, 0] = leaf
    return traits


def _echoes(given: Value, answer: Value) -> bool:
    return bool(answer == given or answer == str(given))


def _is_label(given: Value, answer: Value) -> bool:
    """Whether `answer` could be the name of a class: plain words of its own, or a small number."""
    if len(squeezed(answer)) < MIN_DISTINCTIVE - 1 and "." not in str(answer):
        return True
    is_plain = isinstance(answer, str) and re.fullmatch(r"[^\W\d]+(?:[ -][^\W\d]+)*", answer)
    return bool(is_plain) and not _words(answer) & _words(given)


def _words(value: Value) -> set[str]:
    return {word for _, leaf in leaves(value) for word in _WORD.findall(str(leaf).casefold())}
