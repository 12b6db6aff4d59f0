"""From the options of `abduce eval` to a run, checking all that can be checked for free."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dspy

from abduce.cache import digest
from abduce.cache.makeup import makeup
from abduce.errors import InputError
from abduce.eval import replay as replays
from abduce.eval.dataset import Dataset
from abduce.eval.descriptions import read_descriptions
from abduce.eval.folder import ACCOUNT, RunFolder
from abduce.eval.forecast import CostHistory
from abduce.eval.harness import Harness
from abduce.eval.manifest import Manifest
from abduce.eval.metrics import Metric, MetricLike
from abduce.eval.out import check_out
from abduce.eval.program import build_program, is_own_module, models_of
from abduce.eval.readers import DatasetLike, load_dataset, read_ids
from abduce.eval.runner import Runner
from abduce.eval.upgrading import as_begun
from abduce.models import Config, Models
from abduce.programs import Runtime, Solver
from abduce.programs.backends import HOW_TO_ADD_A_MODEL, Model
from abduce.programs.identity import is_plain
from abduce.programs.picks import PicksFile
from abduce.programs.plan import DEFAULT_PLAN
from abduce.programs.steps.base import STEPS
from abduce.programs.swaps import Use
from abduce.sandbox import allowed_libraries
from abduce.tasks import Kind

MAX_REPEATS = 100


@dataclass(frozen=True)
class Options:
    """The arguments of `abduce.evaluate`, where they are explained."""

    dataset: DatasetLike
    plan: Any
    model: str | dspy.BaseLM | None
    use: Use
    config: Config | Path | str | None
    max_tokens: int | None
    effort: str | None
    batch: bool
    budget: float | None
    out: Path | str | None
    metric: MetricLike
    attempts: int
    context: str | None
    ids: Iterable[str] | Path | str | None
    limit: int | None
    shard: tuple[int, int]
    repeats: int
    replay: Path | str | None
    live_judge: bool
    descriptions: Path | str | None
    picks: Path | str | None
    offline: bool
    seed: int
    kind: Kind | str | None
    dry_run: bool = False
    """For an estimate, which needs no budget and no key."""


def prepare(options: Options) -> Runner:
    """Makes no call and writes no file."""
    _check_options(options)
    metric = Metric.of(options.metric, options.attempts)
    whole = load_dataset(options.dataset, kind=options.kind, context=options.context)
    if options.descriptions:
        whole = whole.with_hypotheses(read_descriptions(options.descriptions))
    folder = RunFolder(Path(options.out)) if options.out else None
    if folder:
        check_out(folder.path, {"the data set": options.dataset})

    models = _models(options)
    runtime = Runtime(
        None if options.replay and not options.live_judge else models,
        replays.read_recording(options.replay, whole) if options.replay else None,
        options.seed,
        PicksFile(Path(options.picks)) if options.picks else None,
    )
    plan = options.plan or _default_plan(options)
    program = build_program(plan, runtime, options.use)
    program = as_begun(program, plan, folder) if folder else program
    tasks, left_out = _choose(whole, options, runtime, getattr(program, "seen", ()))
    metric.check(tasks)
    if isinstance(program, Solver):
        _check_plan(program, tasks, options)
    used = models_of(program, runtime)
    _check_models(used, program, runtime, options)

    fields = {"shard": options.shard, "metric": metric.name, "attempts": metric.attempts}
    manifest = _manifest(tasks, program, runtime, used, left_out=left_out, **fields)
    if folder:
        models.open_account(ACCOUNT, folder.ledger)
    else:
        models.open_account(digest(manifest.terms()))
    history = None
    if not all(model.profile.is_free for model in used):
        history = CostHistory([manifest.method(), [repr(model.profile.tiers) for model in used]])
    harness = Harness(runtime, metric)
    return Runner(tasks, program, harness, manifest, folder, options.repeats, history)


def _check_options(options: Options) -> None:
    if not 1 <= options.repeats <= MAX_REPEATS:
        raise InputError(f"--repeats must be from 1 to {MAX_REPEATS}, not {options.repeats}")
    if options.live_judge and not options.replay:
        raise InputError("--live-judge judges recorded candidates: name them with --replay")
    if options.replay and is_own_module(options.plan):
        raise InputError("a replay fills the sources of a plan, and this module has no plan")
    if options.replay and not options.live_judge:
        if options.model:
            raise InputError(
                "a replay calls no model: leave out --model, name it in the plan, or add "
                "--live-judge"
            )
        if options.repeats > 1:
            raise InputError("a replay gives the same result each time: leave out --repeats")


def _models(options: Options) -> Models:
    settings: dict[str, Any] = {"budget": options.budget or 0, "offline": options.offline}
    settings |= {"max_tokens": options.max_tokens, "effort": options.effort, "batch": options.batch}
    models = Models(options.model, config=options.config, **settings)
    if is_own_module(options.plan) and not models.names and dspy.settings.lm:
        # The module would call it anyway, and so it comes under the cache and the cap.
        return Models(dspy.settings.lm, config=models.config, **settings)
    return models


def _default_plan(options: Options) -> Any:
    if options.replay:
        return replays.EVERYTHING | ({"select": {"by": "judge"}} if options.live_judge else {})
    return "human-written" if options.descriptions else DEFAULT_PLAN


def _choose(
    whole: Dataset, options: Options, runtime: Runtime, seen: Collection[str]
) -> tuple[Dataset, dict[str, int]]:
    """The tasks to run, and how many were left out for each cause."""
    ids = read_ids(str(options.ids)) if isinstance(options.ids, Path | str) else options.ids
    chosen = whole if ids is None else whole.select(map(str, ids))
    if not chosen:
        raise InputError("no task was chosen: the list of ids is empty")
    left_out: dict[str, int] = {}
    if recording := runtime.recording:
        covered = chosen.select(replays.covered(chosen, recording))
        if not covered:
            raise InputError(
                f"the recording has no task of {whole.name}: its first is {recording.tasks[0]!r}"
            )
        left_out = {"not_recorded": len(chosen) - len(covered), **replays.strays(whole, recording)}
        chosen = covered
    if options.limit is not None:
        chosen = chosen.sample(options.limit, options.seed)
    if seen:
        # With its answers withheld a task flatters no score, and a submission needs it.
        fresh = [
            problem.task.id
            for problem in chosen
            if problem.task.fingerprint not in seen or problem.answers is None
        ]
        if not fresh:
            raise InputError(
                f"this program was fitted to all {len(chosen)} of these tasks, so none is left "
                "to score it on: evaluate it on others"
            )
        left_out["seen"] = len(chosen) - len(fresh)
        chosen = chosen.select(fresh)
    number, count = options.shard
    if not 1 <= number <= count <= len(chosen):
        raise InputError(
            f"there is no shard {number}/{count} of {len(chosen)} tasks: shards are "
            "numbered from 1, and each needs a task"
        )
    return chosen, {cause: count for cause, count in left_out.items() if count}


def _check_plan(solver: Solver, tasks: Dataset, options: Options) -> None:
    if options.live_judge and not solver.selector:
        raise InputError(
            '--live-judge needs a plan with a judge: add by = "judge" under [select], or leave '
            "out --plan to judge all that was recorded"
        )
    if options.replay:
        return
    described = any(entry.hypotheses for entry in tasks.entries.values())
    solver.plan.check_hypotheses(given=described, option="--descriptions")
    if solver.plan.asks_for_picks and not (options.picks or options.dry_run):
        raise InputError("this plan needs a person's picks of hypotheses: give --picks FILE")


def _check_models(
    used: Sequence[Model], program: dspy.Module, runtime: Runtime, options: Options
) -> None:
    if options.live_judge and not used:
        raise InputError(f"--live-judge needs a model: {HOW_TO_ADD_A_MODEL}")
    if is_own_module(program) and program.predictors() and not used:
        raise InputError("this module needs a model: pass model=, or name one in abduce.toml")
    for model in used if not options.dry_run else ():
        runtime.backend.check(model)
        if options.budget is None and not (model.profile.is_free or options.offline):
            raise InputError(
                f"model {model.name} has a price, so give a cap for the whole run with --budget "
                "USD. --dry-run shows the most that it can cost"
            )


def _manifest(
    tasks: Dataset, program: dspy.Module, runtime: Runtime, used: Sequence[Model], **fields: Any
) -> Manifest:
    plan, prompts = {}, {}
    if isinstance(program, Solver):
        plan = program.plan.model_dump(mode="json")
        prompts = {
            step: state.model_dump(mode="json") for step, state in program.prompts.state().items()
        }
    roles = sorted({STEPS[step].role for step in prompts or STEPS}) if used else []
    rules = {entry.id: entry.hypotheses for entry in tasks.entries.values() if entry.hypotheses}
    recorded = None
    if runtime.recording:
        recorded = replays.recording_sha256(runtime.recording, traces=bool(used))
    return Manifest(
        # A full path would tell the readers of a published run about this machine.
        dataset=path.name if (path := Path(tasks.name)).is_absolute() else tasks.name,
        dataset_sha256=tasks.sha256,
        program=None if is_plain(program) else f"{type(program).__name__} {makeup(program)[:16]}",
        plan=plan,
        prompts=prompts,
        models={model.name: _described(model) for model in used},
        roles={role: model.name for role in roles if (model := runtime.backend.model(role))},
        libraries=allowed_libraries(),
        hypotheses_sha256=digest(rules) if rules else None,
        undescribed=len(tasks) - len(rules) if rules else 0,
        replay_sha256=recorded,
        seed=runtime.seed,
        **fields,
    )


def _described(model: Model) -> dict[str, Any]:
    profile = model.profile
    settings = profile.config.model_dump(include={"model", "temperature", "reasoning_effort"})
    limits = {"max_tokens": profile.max_tokens, "vision": profile.vision}
    return settings | limits | {"identity": profile.identity}
