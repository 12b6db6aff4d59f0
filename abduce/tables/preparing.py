"""The start of a `fill`: which columns are filled, from which others, and by what examples."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from abduce import DEFAULT_BUDGET_USD
from abduce.errors import InputError, NoRuleError
from abduce.models.config import DEFAULT_PATH
from abduce.tables import passes
from abduce.tables.applying import Applying
from abduce.tables.choices import FIRST_EXAMPLES, Asker
from abduce.tables.filling import Filling
from abduce.tables.fit import View
from abduce.tables.given import answer_type, columns_holding, read_examples
from abduce.tables.learn import Learner
from abduce.tables.lookups import LookupTable, copying
from abduce.tables.place import Place
from abduce.tables.records import Lookup
from abduce.tables.report import as_answer
from abduce.tables.sampling import Sampling
from abduce.tables.searching import Sources
from abduce.tables.table import Target, folded
from abduce.tables.widened import Widened

if TYPE_CHECKING:
    from abduce.models import Models
    from abduce.programs.api import PlanLike
    from abduce.programs.swaps import Use


def models_for(is_planned: bool, budget: float, **options: Any) -> "Models | None":
    """None if nothing speaks of a model or a plan. Then the search is all, and needs no DSPy."""
    is_given = any(value is not None and value is not False for value in options.values())
    if not (is_planned or is_given or budget != DEFAULT_BUDGET_USD or DEFAULT_PATH.exists()):
        return None
    from abduce.models import Models

    return Models(budget=budget, **options)


class Preparing:
    def __init__(
        self,
        place: Place,
        columns: Sequence[str],
        sources: Sequence[str] = (),
        examples: Mapping[Any, Any] | Iterable[Any] = (),
        other: LookupTable | None = None,
    ) -> None:
        own, self._other = place.table, other
        self._table = Widened(own)
        columns = place.targets(columns)
        existing = {name: own.find(name) for name in columns if own.has(name)}
        named = [*dict.fromkeys(map(own.find, place.split(sources)))]
        given = read_examples(examples, max(len(named), 1), len(columns))
        if given and not named:
            named = columns_holding(own, given, [*existing.values()])
        barred = {at for place in existing.values() for at in (place, *own.computed_from(place))}
        places = named or [at for at, n in enumerate(own.names) if n.strip() and at not in barred]
        if not places:
            raise InputError(
                f"{own.label} has no column to fill {columns[0]!r} from. {own.listing()} To clean "
                "a column where it stands, name it with --from too."
            )
        self._is_named = bool(named)
        self._samplings: dict[Target, Sampling] = {}
        for at, name in enumerate(columns):
            cleaned = existing[name] if existing.get(name) in named else None
            target = self._table.target(name, cleans=cleaned is not None)
            own_examples = [item.example(at, len(places)) for item in given]
            kind = answer_type([item.answers[at] for item in given], own, cleaned)
            self._samplings[target] = Sampling(
                self._table, target.place, places, own_examples, kind
            )
        self.columns: list[Filling | Applying] = []
        self._status: Callable[[], str] = self._reading

    @property
    def fillings(self) -> list[Filling]:
        """The columns whose rule has to be learnt."""
        return [column for column in self.columns if isinstance(column, Filling)]

    def status(self) -> str:
        return self._status()

    def search(
        self,
        models: "Models | None",
        plan: "PlanLike | None" = None,
        seed: int = 0,
        context: str | None = None,
        asker: Asker | None = None,
        use: "Use" = None,
    ) -> None:
        """Reads the table and settles what each column would ask a model. It sends nothing."""
        if plan or use:  # once for all columns, so that a change of model is stated once
            from abduce.programs import Runtime
            from abduce.programs.api import build_solver
            from abduce.programs.plan import DEFAULT_PLAN

            plan = build_solver(plan or DEFAULT_PLAN, Runtime(models), use)
        passes.sample([*self._samplings.values()])
        if asker:
            self._ask_for_examples(asker)
        self._require_examples()
        copied, lookups = self._looked_up(self._other) if self._other else ({}, {})
        for target, sampling in self._samplings.items():
            if target in copied:
                self.columns.append(copied[target])
                continue
            is_named = self._is_named and not lookups.get(target)
            sources = Sources(self._names(sampling), target.name.strip(), is_named)
            learner = Learner(sources, models, plan, seed, context or "", not self.fillings)
            self.columns.append(
                filling := Filling(sampling, target, learner, lookups.get(target, ()))
            )
            with self._working_on(filling):
                filling.search()
        if self.fillings and models and models.names:  # It opens the account of all the columns.
            self.fillings[0].learner.solver(self.fillings[0].request.task)

    def learn(self) -> None:
        """Settles every rule, which may ask a model."""
        for filling in self.fillings:
            with self._working_on(filling):
                filling.learn()

    def _ask_for_examples(self, asker: Asker) -> None:
        lacking = {t: s for t, s in self._samplings.items() if not s.examples and s.unfilled}
        if not lacking:
            return
        first = next(iter(lacking.values()))
        view = View(tuple(range(len(first.sources))), tuple(self._names(first)))
        counts = FIRST_EXAMPLES, 2 * FIRST_EXAMPLES  # The later ones stand in for skipped ones.
        rows = {item.row: item for count in counts for item in view.varied(first.unfilled, count)}
        replies = asker.first_examples([*rows.values()], view.names, [t.name for t in lacking])
        for (target, sampling), answers in zip(lacking.items(), replies, strict=True):
            sampling.given = [rows[row]._replace(output=as_answer(a)) for row, a in answers.items()]
            cleaned = self._table.own.find(target.name) if target.cleans else None
            sampling.given_type = answer_type([*answers.values()], self._table.own, cleaned)

    def _require_examples(self) -> None:
        table = self._table.own
        for target, sampling in self._samplings.items():
            if any(item.output for item in sampling.examples):
                continue
            problem = (
                f"no examples: type the right {target.name!r} in three or four rows, or give them"
            )
            if not table.has(target.name):
                problem = f"no column {target.name!r}: to add it, give examples"
            elif target.cleans:
                problem = f"no examples of a cleaned {target.name!r}: give them"
            raise InputError(
                f"{table.label} has {problem} with --example 'INPUT => ANSWER'. {table.listing()}"
                + (f" In some rows {sampling.fault}." if sampling.fault else "")
            )

    def _looked_up(
        self, other: LookupTable
    ) -> tuple[dict[Target, Applying], dict[Target, list[Lookup]]]:
        """The columns that are copied from `other`, and what the rest may read of it."""
        copied, lookups = {}, {}
        for target, sampling in self._samplings.items():
            names = [*map(folded, self._names(sampling))]
            found = other.find(self._names(sampling), sampling.examples)
            extras = {lookup: other.add_to(self._table, lookup) for lookup in found.lookups}
            if found.is_copy:
                rule, sentence = copying(found.lookups)
                rule = replace(rule, type=sampling.type, cleans=target.cleans)
                copied[target] = Applying(self._table, rule, target, sentence)
            elif extras:
                lookups[target] = found.lookups
                keys = [(extra, names.index(folded(item.key))) for item, extra in extras.items()]
                given = [
                    item._replace(cells=(*item.cells, *(e.value(item.cells[at]) for e, at in keys)))
                    for item in sampling.given
                ]
                places = [*sampling.sources, *(self._table.find(item.name) for item in extras)]
                wider = Sampling(self._table, target.place, places, given, sampling.given_type)
                self._samplings[target] = wider
        if not (copied or lookups):
            raise NoRuleError(
                f"no column of {other.table.label} holds, once each, the keys of the examples' "
                f"rows, so nothing was written. {other.table.listing()}"
            )
        if lookups:
            passes.sample([self._samplings[target] for target in lookups])
        return copied, lookups

    @contextmanager
    def _working_on(self, filling: Filling) -> Iterator[None]:
        self._status = filling.status
        try:
            yield
        except NoRuleError as error:
            if len(self._samplings) == 1:
                raise
            raise NoRuleError(f"for {filling.target.name!r}, {error}") from None

    def _names(self, sampling: Sampling) -> list[str]:
        return [self._table.names[at].strip() for at in sampling.sources]

    def _reading(self) -> str:
        return f"reading: {next(iter(self._samplings.values())).rows_read:,} rows"
