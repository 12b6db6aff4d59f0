"""What compile and tune both do: check before spending, and say what to know of the figures."""

from collections.abc import Collection, Iterable, Sequence

from abduce.errors import InputError
from abduce.eval import Problem, wording
from abduce.eval.harness import Harness
from abduce.models import Profile
from abduce.models.notices import announce
from abduce.programs import Plan
from abduce.programs.channels.hypothesis import HypothesisSource


def check_plan(plan: Plan, command: str) -> None:
    """Raises `InputError` for a plan that cannot run on the tasks alone."""
    sources = [source for source in plan.sources if isinstance(source, HypothesisSource)]
    if plan.asks_for_picks or not all(source.hypotheses for source in sources):
        raise InputError(
            f"this plan waits for a person to write or pick hypotheses: {command} another"
        )


def check_models(profiles: Iterable[Profile], command: str, *, has_budget: bool) -> None:
    """Raises `InputError` for a model that has no key, or has a price and no cap."""
    for profile in profiles:
        if not (has_budget or profile.is_free):
            raise InputError(
                f"{profile.name} costs money, so {command} needs --budget USD, the most that it "
                "may spend. --dry-run gives an estimate"
            )
        profile.key()
        announce(profile)


def caveats(held_out: Sequence[Problem], seen: Collection[str], harness: Harness) -> list[str]:
    """`seen` is the starting program's."""
    notes, refused, budget = [], harness.refused, harness.budget
    if count := sum(problem.task.fingerprint in seen for problem in held_out):
        notes.append(
            f"The starting program was fitted to {count} of the {len(held_out)} held-out tasks, "
            "as no others were left. That may flatter every score here: evaluate on new tasks."
        )
    if refused:
        first = min(refused)
        notes.append(
            "Tasks that scored zero wherever their every call was refused, or the program raised: "
            f"{len(refused):,} ({first}: {refused[first]})."
        )
    if errors := harness.metric_errors:
        notes.append(f"Answers on which the metric raised an error scored zero: {min(errors)}")
    if budget.usd and (held := budget.balance().unconfirmed):
        notes.append(wording.unconfirmed(held))
    return notes
