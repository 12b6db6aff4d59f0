"""`abduce.fill` and `abduce.apply`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abduce import DEFAULT_BUDGET_USD
from abduce.errors import StoppedError
from abduce.tables.applying import applyings, rules_for
from abduce.tables.lookups import LookupTable
from abduce.tables.place import Place
from abduce.tables.result import Filled
from abduce.tables.rule import TableRule
from abduce.tables.run import Run
from abduce.tables.several import FilledColumns
from abduce.tables.streams import StreamRule, streamed

if TYPE_CHECKING:
    from abduce.models import Config
    from abduce.programs.api import PlanLike


def fill(
    table: Any,
    column: str | list[str],
    *,
    sources: str | Sequence[str] = (),
    examples: Mapping[Any, Any] | Iterable[Any] = (),
    lookup: Any = None,
    guess: bool = False,
    accept: Mapping[Any, Any] | Iterable[Any] = (),
    doubts: Path | str | None = None,
    context: str | None = None,
    model: str | None = None,
    plan: "PlanLike | None" = None,
    use: dict[str, str] | None = None,
    budget: float = DEFAULT_BUDGET_USD,
    config: "Config | Path | str | None" = None,
    max_tokens: int | None = None,
    effort: str | None = None,
    offline: bool = False,
    seed: int = 0,
    **file: Any,
) -> Any:
    """Fill the empty cells of a column, by the rule that a few examples follow.

    Args:
        table: A data frame of pandas, Polars, Arrow or DuckDB, which is left as it is, or a path.
        column: The column to fill, or a list of them. One that the table lacks is added.
        sources: The columns that the rule may read. If `column` is one, its values are replaced.
        examples: Inputs and their answers, beside any that are typed in the table. With several
            `sources` an input is a tuple, and with several columns an answer is.
        lookup: A second table, as a data frame or a path, in which answers may be looked up.
        guess: Whether doubtful cells get the best guess.
        accept: Doubtful rows whose whole group gets the guess. Or a mapping from such a row to
            the one of its group's `answers` that is right.
        doubts: A .csv, .tsv or .jsonl file to which the doubtful rows are written.
        context: What a model should know about the data.
        model, plan, use, budget, config, max_tokens, effort, offline, seed: As for `solve`. One
            budget covers all the columns.
        **file: For a path: `out` or `in_place`, and `encoding` or `sheet` if need be.

    Returns:
        A `Filled`, or for several columns a `FilledColumns`. Its `table` is the filled copy.

    Raises:
        NoRuleError: No rule fits, and nothing was written.

    Example:
        result = abduce.fill(people, "last", examples={"Ada Lovelace": "Lovelace", ...})
    """
    from abduce.tables.preparing import Preparing, models_for

    columns, sources = _columns(column), _names(sources)
    place = Place(table, [*columns, *sources], **file)
    place.require_output()
    run = Run(place, guess=guess, accept=accept, doubts=doubts)
    preparing = Preparing(place, columns, sources, examples, _second(lookup, place, doubts))
    models = models_for(
        bool(plan or use),
        budget,
        model=model,
        config=config,
        offline=offline,
        max_tokens=max_tokens,
        effort=effort,
    )
    try:
        preparing.search(models, plan, seed, context, use=use)
        preparing.learn()
        return run.write(preparing.columns)
    finally:
        if models:
            models.budget.halt(StoppedError("interrupted"))  # in case threads are still waiting


def apply(
    rule: Filled | FilledColumns | Path | str,
    table: Any,
    column: str | list[str] | None = None,
    *,
    sources: str | Sequence[str] = (),
    lookup: Any = None,
    guess: bool = False,
    accept: Mapping[Any, Any] | Iterable[Any] = (),
    doubts: Path | str | None = None,
    **file: Any,
) -> Any:
    """Fill a column by an exported rule or an earlier result, in the sandbox and with no model.

    Args:
        rule: A result of `fill`, or the path of a rule's file.
        table: As for `fill`, and so are the arguments that are not listed here.
        column: The column to fill, which is added if need be. Of the rules for several columns,
            those to apply; by default all.
        sources: The rule's columns in this table, where their names differ or it records none.

    A rule from `solve` runs on each whole record of a JSON Lines file, and gives a `Streamed`.

    Example:
        abduce.apply("initials.py", "new.csv", "initials", out="done.csv").doubtful
    """
    if whole := StreamRule.read(rule, table, bool(column or sources)):
        return streamed(whole, table, [] if column is None else _columns(column), **file)
    place, rules = opened(
        rule, table, [] if column is None else _columns(column), _names(sources), **file
    )
    run = Run(place, guess=guess, accept=accept, doubts=doubts)
    return run.write(applyings(place, rules, _names(sources), _second(lookup, place, doubts)))


def opened(
    rule: Filled | FilledColumns | Path | str,
    table: Any,
    columns: Sequence[str],
    sources: Sequence[str],
    **file: Any,
) -> tuple[Place, dict[str, TableRule]]:
    """The table that rules are to be applied to, and the rule for each column."""
    path = None
    if isinstance(rule, Filled):
        known = {rule.column: rule.function}
    elif isinstance(rule, FilledColumns):
        known = {name: result.function for name, result in rule.items()}
    else:
        known = TableRule.read_all(path := Path(rule))
    rules = rules_for(columns, known)
    wanted = sources or [name for own in rules.values() for name in own.reading(()).own_columns]
    place = Place(table, [*wanted, *rules], **file)
    place.require_output()
    place.protect(path, "the rule")
    return place, rules


def _second(lookup: Any, place: Place, doubts: Path | str | None) -> LookupTable | None:
    return None if lookup is None else LookupTable(lookup).beside(place, doubts)


def _columns(column: Any) -> list[str]:
    """Only a list names several, since pandas may call one column by a tuple."""
    return [*map(str, column)] if isinstance(column, list) else [str(column)]


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else [*map(str, names)]
