"""A program remembers the models that it was fitted with, and never moves to others in silence."""

import logging
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import NonNegativeFloat

from abduce.cache import dollars
from abduce.errors import InputError
from abduce.models.config import Price
from abduce.programs.backends import Backend, Model
from abduce.programs.candidate import Cost
from abduce.programs.plan import Plan, Select
from abduce.programs.source import EVERY_MODEL
from abduce.tasks.settings import Settings

if TYPE_CHECKING:
    from abduce.programs.result import Result
    from abduce.programs.solver import Solver

Use: TypeAlias = Mapping[str, str] | None
"""From a model that a program names to the one that takes its place."""

_log = logging.getLogger("abduce")


class Usage(Settings):
    """Means for one task."""

    usd: NonNegativeFloat
    input_tokens: NonNegativeFloat
    output_tokens: NonNegativeFloat


class FittedModel(Settings):
    """A recording gives no `model` or `price`, and only tune measures `usage`."""

    model: str | None = None
    price: Price | None = None
    roles: tuple[str, ...] = ()
    """Those that it played where the plan names no model."""
    usage: Usage | None = None


def fitted_models(solver: "Solver", results: "Sequence[Result]" = ()) -> dict[str, FittedModel]:
    """The solver's models as they are now, with what `results`, if any, used of each."""
    backend, roles = solver.runtime.backend, defaultdict(list)
    try:
        for role in dict.fromkeys(role for item in _parts(solver.plan) for role in _roles(item)):
            if model := backend.model(role):
                roles[model.name].append(role)
        now = {item.name: _described(item, backend, roles[item.name]) for item in solver.models()}
    except InputError:  # it has no model yet
        now = {}
    usage = {name: fitted.usage for name, fitted in solver.fitted_with.items()}
    if results:
        usage, calls = {}, [call for result in results for call in result.receipts]
        for name in sorted({call.model for call in calls}):
            usd, read, written, _ = Cost.of([c for c in calls if c.model == name]).split(
                len(results)
            )
            usage[name] = Usage(usd=usd, input_tokens=round(read), output_tokens=round(written))
    now = now or ({name: FittedModel() for name in usage} if results else solver.fitted_with)
    return {name: item.model_copy(update={"usage": usage.get(name)}) for name, item in now.items()}


def swapped(solver: "Solver", use: Use, *, is_fitted: bool) -> "Solver":
    """`solver` on the models that are on offer. Logs a warning with any change in cost.

    A fitted program may only name those. If there are several and it names another, this raises
    `InputError`, unless `use` says which takes its place.
    """
    backend, fitted, use = solver.runtime.backend, solver.fitted_with, dict(use or {})
    named = dict.fromkeys(item.model for item in _parts(solver.plan))
    known = [name for name in named | fitted if name not in (None, EVERY_MODEL)]
    if strange := [name for name in use if name not in known]:
        has = f"its models are {_listed(known)}" if known else "it names none"
        raise InputError(f"--use: this program has no model {strange[0]!r}: {has}")
    offered = backend.names()
    missing = [name for name in known if name in named and name not in {*offered, *use}]
    if not (is_fitted and backend.buys_candidates):
        missing = []
    if missing and len(offered) > 1:
        needed = [f"{name}={_same_model(fitted.get(name), backend) or 'NEW'}" for name in missing]
        raise InputError(
            f"this program names {_listed(missing)}, which the config lacks. Choose from "
            f"{_listed(offered)} with {' '.join(f'--use {shlex.quote(item)}' for item in needed)} "
            "(in Python, use={OLD: NEW}), or give everything to one model with --model"
        )
    by_role = {role: use[name] for name in use.keys() & fitted for role in fitted[name].roles}

    def moved(item: Any) -> Any:
        model = by_role.get(next(iter(_roles(item)), ""), use.get(item.model, item.model))
        return item.model_copy(update={"model": None if item.model in missing else model})

    if use or missing:
        plan = solver.plan
        stages = [
            s.model_copy(update={"sources": tuple(map(moved, s.sources))}) for s in plan.stage
        ]
        changes = {"stage": tuple(stages), "select": moved(plan.select)}
        solver = solver.with_plan(plan.model_copy(update=changes))
    if is_fitted and backend.buys_candidates:
        _state_change(solver, {name: fitted.get(name, FittedModel()) for name in known}, use)
    return solver


def _state_change(solver: "Solver", before: dict[str, FittedModel], use: Mapping[str, str]) -> None:
    backend, moves, changes = solver.runtime.backend, [], []
    for name, old in before.items():
        stays = name if name in backend.names() and not old.roles else None
        if not (model := backend.model(next(iter(old.roles), "default"), use.get(name, stays))):
            return
        new = _described(model, backend)
        moves.append((old, new))
        if model.name != name or (old.model and (old.model, old.price) != (new.model, new.price)):
            changes.append(f"{_priced(name, old)} and will run on {_priced(model.name, new)}")
    if changes:
        _log.warning(
            "This program was fitted with %s. %s", "; with ".join(changes), _expected(moves)
        )
    if changes or not before:
        solver.fitted_with = {}  # what it used of the old models no longer holds
    solver.fitted_with = fitted_models(solver)


def _expected(moves: Sequence[tuple[FittedModel, FittedModel]]) -> str:
    """If its prompts and replies are as long as before, and it stops as early."""
    used = [(old.usage, new.price) for old, new in moves if old.usage and new.price]
    unmeasured = any(old.usage and not new.price for old, new in moves)
    if used and not unmeasured and all(usage.input_tokens for usage, _ in used):
        was = sum(usage.usd for usage, _ in used)
        now = sum(u.input_tokens * p.input + u.output_tokens * p.output for u, p in used) / 1e6
        times = f" ({now / was:.3g}x)" if was else ""
        return f"Expect a cost of about {dollars(now)} a task in place of {dollars(was)}{times}."
    prices = [(old.price, new.price) for old, new in moves if old.price and new.price]
    if len(prices) < len(moves):
        return "A price is missing, so the change in cost is unknown: --dry-run shows the most."
    pairs = [
        pair for old, new in prices for pair in ((old.input, new.input), (old.output, new.output))
    ]
    if any(now and not was for was, now in pairs):
        return "Calls that were free will now cost money: --dry-run shows the most."
    ratios = sorted(now / was if was else 1 for was, now in pairs)
    span = " to ".join(dict.fromkeys(f"{ratio:.3g}x" for ratio in (ratios[0], ratios[-1])))
    return f"Expect about {span} the cost."


def _parts(plan: Plan) -> list[Any]:
    """All that may name a model."""
    return [*plan.sources, plan.select]


def _roles(part: Any) -> list[str]:
    """Those that it leaves to the config."""
    if part.model is not None:
        return []
    if isinstance(part, Select):
        return [] if part.by == "vote" else ["judge"]
    return [need.step.role for need in part.needs()]


def _described(model: Model, backend: Backend, roles: Sequence[str] = ()) -> FittedModel:
    listed = model.profile.tiers[0]
    price = Price(input=listed.input, output=listed.output) if backend.is_metered else None
    return FittedModel(model=model.profile.config.model, price=price, roles=tuple(roles))


def _same_model(old: FittedModel | None, backend: Backend) -> str | None:
    models = (backend.model("default", name) for name in backend.names())
    return next((m.name for m in models if m and old and m.profile.config.model == old.model), None)


def _priced(name: str, model: FittedModel) -> str:
    facts = [repr(model.model)] if model.model not in (None, name) else []
    if price := model.price:
        facts.append(f"${price.input:g} in, ${price.output:g} out per million tokens")
    return f"{name!r} ({', '.join(facts)})" if facts else repr(name)


def _listed(names: Sequence[Any]) -> str:
    return ", ".join(map(repr, names))
