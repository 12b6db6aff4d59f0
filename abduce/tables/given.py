"""Examples that are given beside a table, and not typed into it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from abduce.errors import InputError
from abduce.tables.cells import CellType, UnfitError, composed, parsed, text_of, type_of
from abduce.tables.report import Example, as_answer
from abduce.tables.table import Table

ARROW, BAR = "=>", "|"


class Given(NamedTuple):
    inputs: tuple[str, ...]
    """One for each column that the rules read."""
    answers: tuple[Any, ...]
    """One for each column to fill."""

    def example(self, column: int, sources: int) -> Example:
        """A single input holds for all `sources`: it was found in each of them."""
        cells = self.inputs * (sources // len(self.inputs))
        [answer] = composed([text_of(self.answers[column])])
        return Example(repr(f" {BAR} ".join(self.inputs)), cells, as_answer(answer))


def read_examples(
    examples: Mapping[Any, Any] | Iterable[Any], inputs: int, answers: int
) -> list[Given]:
    """From pairs, or from texts such as "Ada Lovelace => Ada | Lovelace"."""
    found = []
    examples = [examples] if isinstance(examples, str) else examples
    for item in examples.items() if isinstance(examples, Mapping) else examples:
        sides = split_at_arrow(item) if isinstance(item, str) else [*item]
        if len(sides) != 2:
            raise InputError(f"an example is 'INPUT {ARROW} ANSWER', and {item!r} is not")
        left = _parts(sides[0], inputs, f"{item!r} needs an input for each column of --from")
        right = _parts(sides[1], answers, f"{item!r} needs an answer for each column to fill")
        found.append(Given(tuple(composed([*map(text_of, left)])), right))
    return found


def columns_holding(table: Table, examples: Sequence[Given], targets: Sequence[int]) -> list[int]:
    """The columns that the examples' inputs come from. One to fill counts only if no other does."""
    wanted = {item.inputs[0].strip() for item in examples} - {""}
    places = [at for at, name in enumerate(table.names) if name.strip()]
    others = [at for at in places if at not in targets]
    if len(others) == len(places) == 1:
        return others
    for batch in table.batches(places):
        held = Counter(
            {at: len(wanted.intersection(map(str.strip, batch.texts(at)))) for at in places}
        )
        if most := max(held.values(), default=0):
            best = [at for at in places if held[at] == most]
            return [at for at in best if at in others] or best
    if len(others) != 1:
        raise InputError(
            f"no cell of {table.label} is {examples[0].inputs[0]!r}: name the column that the "
            f"examples' inputs stand for with --from. {table.listing()}"
        )
    return others


def answer_type(answers: Sequence[Any], table: Table, cleaned: int | None) -> CellType:
    """That of the answers. Text that cleans a column of numbers or dates keeps to its type."""
    answers = [answer for answer in answers if as_answer(text_of(answer))]
    if cleaned is not None and type_of(answers) == "text":
        for batch in table.batches([cleaned]):
            if values := [value for value in batch.values(cleaned) if text_of(value).strip()]:
                kind = type_of(values)
                with suppress(UnfitError):
                    for answer in answers:
                        parsed(text_of(answer), kind)
                    return "text" if kind == "formula" else kind
                break
    return type_of(answers)


def split_at_arrow(text: str) -> list[str]:
    return _split(text, ARROW)


def _parts(side: Any, count: int, problem: str) -> tuple[Any, ...]:
    parts = _split(side, BAR) if isinstance(side, str) and count > 1 else side
    parts = parts if isinstance(parts, list | tuple) else [parts]
    if len(parts) != count:
        raise InputError(f"the example {problem}" + f", with {BAR} between them" * (count > 1))
    return tuple(parts)


def _split(text: str, mark: str) -> list[str]:
    """One space on each side of the mark belongs to it. Any more belong to the values."""
    return text.replace(f" {mark}", mark).replace(f"{mark} ", mark).split(mark)
