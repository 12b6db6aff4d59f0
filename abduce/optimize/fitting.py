"""What compile and tune both do: check before spending, run a task to its end, own up to faults."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from abduce.errors import InputError, ProviderError, StoppedError
from abduce.eval import Problem, wording
from abduce.models import Budget, Profile
from abduce.models.notices import announce
from abduce.programs import Artifact, Plan, Result, Solver
from abduce.programs.api import PlanLike
from abduce.programs.channels.hypothesis import HypothesisSource
from abduce.tasks import Task


def program_at(out: Path, plan: PlanLike | None) -> Artifact | None:
    """The program that `out` holds now. Raises `InputError` if a new one may not replace it."""
    if out.suffix.lower() != ".json":
        raise InputError(f"--out must end in .json, so that --plan can read it: {out}")
    if isinstance(plan, Path | str) and Path(plan).resolve() == out.resolve():
        raise InputError("--out must differ from --plan: a resumed run starts from --plan again")
    if not (out.is_dir() or (out.exists() and out.stat().st_size)):
        return None
    try:
        return Artifact.read(out)
    except InputError as error:
        raise InputError(f"--out would overwrite another file: {error}") from None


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


def finished(solver: Solver, task: Task) -> Result:
    """Raises a `StoppedError` if the task is cut short, so that it is never counted as wrong.

    If the provider refuses its every call, that is final, and the result's `halt` says why.
    """
    result: Result = solver(task=task)
    if result.incomplete and isinstance(result.halt, ProviderError | None):
        result = solver(task=task)  # only the calls that failed are sent again
    if result.incomplete:
        causes = "; ".join(result.failures or result.notes)
        raise result.halt or ProviderError(
            f"task {task.id} keeps failing ({causes}); run the same command to resume"
        )
    return result


def caveats(
    held_out: Sequence[Problem],
    seen: Collection[str],
    refused: Mapping[str, StoppedError],
    budget: Budget,
) -> list[str]:
    """`seen` is the starting program's, and `refused` says why, by task id."""
    notes = []
    if count := sum(problem.task.fingerprint in seen for problem in held_out):
        notes.append(
            f"The starting program was fitted to {count} of the {len(held_out)} held-out tasks, "
            "as no others were left. That may flatter every score here: evaluate on new tasks."
        )
    if refused:
        first = min(refused)
        notes.append(
            f"Tasks that scored zero wherever their every call was refused: {len(refused):,} "
            f"({first}: {refused[first]})."
        )
    if budget.usd and (held := budget.balance().unconfirmed):
        notes.append(wording.unconfirmed(held))
    return notes
