"""`abduce.fill` and `abduce.apply`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abduce import DEFAULT_BUDGET_USD
from abduce.errors import InputError, StoppedError
from abduce.search.confidence import Confidence
from abduce.tables import passes
from abduce.tables.answering import Answering
from abduce.tables.place import Place
from abduce.tables.result import DRIFTED, Filled
from abduce.tables.rule import TableRule
from abduce.tables.table import Target

if TYPE_CHECKING:
    from abduce.models import Config
    from abduce.programs.api import PlanLike


def fill(
    table: Any,
    column: str,
    *,
    sources: str | Sequence[str] = (),
    guess: bool = False,
    context: str | None = None,
    model: str | None = None,
    plan: "PlanLike | None" = None,
    budget: float = DEFAULT_BUDGET_USD,
    config: "Config | Path | str | None" = None,
    max_tokens: int | None = None,
    effort: str | None = None,
    offline: bool = False,
    seed: int = 0,
    **file: Any,
) -> Filled:
    """Fill the empty cells of `column`, by the rule that its other cells follow.

    `table` is a DataFrame, which is left as it is, or a path. A path needs `out` or `in_place`, and
    may take `encoding` or `sheet`. `sources` names the columns that the rule may read. `context`
    tells a model what the data is. Raises `NoRuleError`, having written nothing, if no rule fits.
    """
    from abduce.models import Models
    from abduce.tables.filling import Filling

    column, sources = str(column), _names(sources)
    place = Place(table, [column, *sources], **file)
    place.require_output()
    models = Models(
        model, config=config, budget=budget, offline=offline, max_tokens=max_tokens, effort=effort
    )
    filling = Filling(place, column, sources, models, plan, seed, context)
    try:
        filling.prepare()
        return filling.run(guess=guess)
    finally:
        models.budget.halt(StoppedError("interrupted"))  # in case threads are still waiting


def apply(
    rule: Filled | Path | str,
    table: Any,
    column: str,
    *,
    sources: str | Sequence[str] = (),
    guess: bool = False,
    **file: Any,
) -> Filled:
    """Fill `column`, which is added if need be, by an exported rule or an earlier result.

    `sources` names the rule's columns in this table, where they differ or it records none. The
    rest is as for `fill`. No model is used.
    """
    return Applying(rule, table, str(column), _names(sources), guess, **file).run()


class Applying:
    def __init__(
        self,
        rule: Filled | Path | str,
        table: Any,
        column: str,
        sources: Sequence[str],
        guess: bool,
        **file: Any,
    ) -> None:
        path = None if isinstance(rule, Filled) else Path(rule)
        own = rule.function if isinstance(rule, Filled) else TableRule.read(Path(rule))
        wanted = sources or own.reading(()).columns
        self.place = place = Place(table, [*wanted, column], **file)
        function = own.reading(place.split(sources))
        place.require_output()
        place.protect(path, "the rule")
        places = [*map(place.table.find, function.columns)]
        at = place.table.find(column) if place.table.has(column) else len(place.table.names)
        if at in places:
            raise InputError(f"the rule reads {column!r}: give the column to fill another name")
        self.answering = Answering(place.table, function, Target(column, at, function.type), guess)

    def run(self) -> Filled:
        first = self.answering
        notes = []
        with self.place.draft() as draft:
            if (report := passes.write(first, draft)).has_drifted:
                rule, notes = first.rule.drifted(), [DRIFTED]
                self.answering = Answering(first.table, rule, first.target, first.guess)
                report = passes.write(self.answering, draft)
        notes += first.table.notes
        if first.rule.confidence == Confidence():
            notes.append(
                "This rule was not made by fill, so only rows that it fails on are doubted."
            )
        return Filled(self.place.result, first.target.name, first.rule, report, notes=notes)


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else [*map(str, names)]
