"""`abduce.evaluate`, and the steps that it shares with the command line."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from abduce.cache import digest
from abduce.errors import InputError
from abduce.eval import replay as replays
from abduce.eval.dataset import Dataset
from abduce.eval.descriptions import read_descriptions
from abduce.eval.folder import ACCOUNT, RunFolder
from abduce.eval.harness import Harness
from abduce.eval.manifest import Manifest
from abduce.eval.metrics import Metric, MetricLike
from abduce.eval.out import check_out
from abduce.eval.readers import DatasetLike, load_dataset, read_ids
from abduce.eval.runner import Evaluation, Runner
from abduce.models import Config, Models
from abduce.programs import Artifact, Runtime, Solver
from abduce.programs.api import PlanLike, build_solver
from abduce.programs.picks import PicksFile
from abduce.programs.plan import DEFAULT_PLAN
from abduce.programs.steps.base import STEPS


def evaluate(dataset: DatasetLike, **options: Any) -> Evaluation:
    """Run a plan over a data set and score it. The options are those of `prepare`.

    If the budget or a provider stops the run, its unfinished tasks score zero and `halt` says
    why; the same call resumes it. Bad input raises `InputError`.
    """
    runner = prepare(dataset, dry_run=False, **options)
    runner.run()
    return runner.evaluation()


def prepare(
    dataset: DatasetLike,
    *,
    plan: PlanLike | None = None,
    model: str | None = None,
    config: Config | Path | str | None = None,
    budget: float | None = None,
    out: Path | str | None = None,
    ids: Iterable[str] | Path | str | None = None,
    limit: int | None = None,
    shard: tuple[int, int] = (1, 1),
    replay: Path | str | None = None,
    descriptions: Path | str | None = None,
    picks: Path | str | None = None,
    metric: MetricLike = None,
    attempts: int = 2,
    context: str | None = None,
    offline: bool = False,
    seed: int = 0,
    kind: str | None = None,
    dry_run: bool = False,
) -> Runner:
    """Check everything that can be checked before a call is made or a file is written.

    The options are the command's. `budget` is needed with a priced model, and covers every
    restart of the run. A `dry_run` is for an estimate: it needs no budget and no key.
    """
    grading = Metric.of(metric, attempts)
    whole = load_dataset(dataset, kind=kind, context=context)
    if descriptions:
        whole = whole.with_hypotheses(read_descriptions(descriptions))
    if replay and model:
        raise InputError("a replay calls no model: leave out --model, or name it in the plan")
    recording = replays.read_recording(replay, whole) if replay else None
    models = Models(model, config=config, budget=budget or 0, offline=offline)
    pick = PicksFile(Path(picks)) if picks else None
    runtime = Runtime(None if recording else models, recording, seed, pick)
    default_plan = "human-written" if descriptions else DEFAULT_PLAN
    solver = build_solver(plan or (replays.EVERYTHING if recording else default_plan), runtime)
    ids = read_ids(str(ids)) if isinstance(ids, Path | str) else ids
    chosen, left_out = _choose(whole, solver, ids, limit)
    if not 1 <= shard[0] <= shard[1] <= len(chosen):
        raise InputError(
            f"there is no shard {shard[0]}/{shard[1]} of {len(chosen)} tasks: shards are "
            "numbered from 1, and each needs a task"
        )
    if not recording:
        _check_plan(solver, chosen, dry_run)
    priced = [model.name for model in solver.models() if not model.profile.is_free]
    if priced and budget is None and not (offline or dry_run):
        raise InputError(
            f"model {priced[0]} has a price, so give a cap for the whole run with --budget USD. "
            "--dry-run shows the most that it can cost"
        )
    grading.check(chosen)
    manifest = _manifest(
        chosen, solver, shard=shard, left_out=left_out, metric=grading.name, attempts=attempts
    )
    folder = RunFolder(Path(out)) if out else None
    if folder:
        check_out(folder.path, {"the data set": dataset})
        models.open_account(ACCOUNT, folder.ledger)
    else:
        models.open_account(digest(manifest.terms()))
    return Runner(
        chosen, solver, Harness(runtime, grading), manifest, folder, is_priced=bool(priced)
    )


def _choose(
    whole: Dataset, solver: Solver, ids: Iterable[str] | None, limit: int | None
) -> tuple[Dataset, dict[str, int]]:
    """The tasks to run, and how many were left out for each cause."""
    chosen = whole if ids is None else whole.select(map(str, ids))
    if not chosen:
        raise InputError("no task was chosen: the list of ids is empty")
    left_out: dict[str, int] = {}
    if recording := solver.runtime.recording:
        covered = chosen.select(replays.covered(chosen, recording))
        if not covered:
            raise InputError(
                f"the recording has no task of {whole.name}: its first is {recording.tasks[0]!r}"
            )
        left_out = {"not_recorded": len(chosen) - len(covered), **replays.strays(whole, recording)}
        chosen = covered
    if limit is not None:
        chosen = chosen.sample(limit, solver.runtime.seed)
    if solver.seen:
        # With its answers withheld a task flatters no score, and a submission needs it.
        fresh = [
            problem.task.id
            for problem in chosen
            if problem.task.fingerprint not in solver.seen or problem.answers is None
        ]
        if not fresh:
            raise InputError(
                f"this program was fitted to all {len(chosen)} of these tasks, so none is left "
                "to score it on: evaluate it on others"
            )
        left_out["seen"] = len(chosen) - len(fresh)
        chosen = chosen.select(fresh)
    return chosen, {cause: count for cause, count in left_out.items() if count}


def _check_plan(solver: Solver, tasks: Dataset, dry_run: bool) -> None:
    described = any(entry.hypotheses for entry in tasks.entries.values())
    solver.plan.check_hypotheses(given=described, option="--descriptions")
    if dry_run:
        return
    solver.check()
    if solver.plan.asks_for_picks and not solver.runtime.pick:
        raise InputError("this plan needs a person's picks of hypotheses: give --picks FILE")


def _manifest(tasks: Dataset, solver: Solver, **fields: Any) -> Manifest:
    runtime, program = solver.runtime, Artifact.of(solver).model_dump(mode="json")
    profiles = {model.name: model.profile for model in solver.models()}
    settings = {"model", "temperature", "reasoning_effort"}
    roles = {STEPS[step].role for step in program["prompts"]} if profiles else set()
    rules = {entry.id: entry.hypotheses for entry in tasks.entries.values() if entry.hypotheses}
    return Manifest(
        # A full path would tell the readers of a published run about this machine.
        dataset=path.name if (path := Path(tasks.name)).is_absolute() else tasks.name,
        dataset_sha256=tasks.sha256,
        plan=program["plan"],
        prompts=program["prompts"],
        models={
            name: profile.config.model_dump(include=settings)
            | {"max_tokens": profile.max_tokens, "vision": profile.vision}
            | {"identity": profile.identity}
            for name, profile in profiles.items()
        },
        roles={
            role: model.name for role in sorted(roles) if (model := runtime.backend.model(role))
        },
        hypotheses_sha256=digest(rules) if rules else None,
        undescribed=len(tasks) - len(rules) if rules else 0,
        replay_sha256=replays.recording_sha256(runtime.recording) if runtime.recording else None,
        seed=runtime.seed,
        **fields,
    )
