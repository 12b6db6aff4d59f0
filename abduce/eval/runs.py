"""Finished or stopped runs, read back: shards merged, and one run compared with another."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from abduce.cache import Balance, Ledger, digest
from abduce.errors import InputError, StorageError
from abduce.eval.folder import ACCOUNT, RunFolder
from abduce.eval.intervals import Gain
from abduce.eval.metrics import Grader, Metric
from abduce.eval.outcome import NOT_REACHED, TaskOutcome
from abduce.eval.tally import Tally
from abduce.eval.wording import is_unpriced
from abduce.tasks.task import plain


class Run:
    """One run, in one folder or in one for each shard."""

    def __init__(self, name: str, folders: Sequence[RunFolder]) -> None:
        self.name = name
        self.manifest = folders[0].manifest()
        self.dataset = folders[0].dataset()
        self._folders = {folder.manifest().shard[0]: folder for folder in folders}
        self.inputs: dict[str, list[int]] = {}
        """By task, the test inputs that it was run on: in a replay, the recorded ones."""
        self.replies: set[tuple[str, int, str]] = set()
        """Each reply used, by its task, its repeat and its name."""
        tally = Tally(max(len(folder.repeats()) for folder in folders))
        for repeat in range(len(tally.repeats)):
            for outcome, _ in self.outcomes(repeat):
                id = outcome.score.id
                tally.add(outcome, repeat)
                self.inputs.setdefault(id, [answered.index for answered in outcome.inputs])
                self.replies |= {(id, self.manifest.repeat + repeat, at) for at in outcome.replies}
        self.scores = {id: tally.mean_score(id) for id in tally.repeats[0]}
        self.summary = tally.summary(self.manifest, [*self._balances()])
        self.summary["name"] = name

    def outcomes(self, repeat: int = 0) -> Iterator[tuple[TaskOutcome, RunFolder]]:
        """One for every task, even of a missing shard, with the folder that has its candidates."""
        count, anywhere = self.manifest.shard[1], next(iter(self._folders.values()))
        metric = Metric(self.manifest.metric, self.manifest.attempts)
        for number in range(1, count + 1):
            left = set(self.dataset.shard(number, count).ids)
            reason = f"shard {number}/{count} is not in this report"
            if number in self._folders:
                folder, reason = self._folders[number].repeat(repeat), NOT_REACHED
                for outcome in folder.outcomes():
                    if outcome.score.id in left:
                        left.remove(outcome.score.id)
                        yield outcome, folder
            for id in sorted(left):
                yield TaskOutcome.missing(Grader(self.dataset[id], metric), reason), anywhere

    def submission(self) -> dict[str, list[dict[str, Any]]]:
        """Kaggle's submission.json. An unfinished task gives the best attempts that it has."""
        attempts = {
            (outcome.score.id, answered.index): answered.attempts
            for outcome, _ in self.outcomes()
            for answered in outcome.inputs
        }
        submission: dict[str, list[dict[str, Any]]] = {}
        for task in (problem.task for problem in self.dataset):
            submission[task.id] = []
            for index in range(len(task.test)):
                tries = attempts.get((task.id, index)) or [plain(task.kind.placeholder)]
                submission[task.id].append({"attempt_1": tries[0], "attempt_2": tries[-1]})
        return submission

    def _balances(self) -> Iterator[Balance]:
        for folder in self._folders.values():
            if folder.ledger.is_dir():
                with suppress(StorageError):  # a published folder may be read-only
                    yield Ledger(ACCOUNT, folder.ledger).balance()


def read_runs(paths: Sequence[Path | str]) -> list[Run]:
    """In the order given, with the shards of one run merged into it."""
    groups: dict[str, dict[int, RunFolder]] = {}
    for position, path in enumerate(paths):
        folder = RunFolder(Path(path))
        manifest = folder.manifest()
        number, count = manifest.shard
        key = digest(manifest.terms(whole_run=True)) if count > 1 else str(position)
        if (twin := groups.setdefault(key, {}).setdefault(number, folder)) is not folder:
            raise InputError(f"{twin.path} and {path} are both shard {number}/{count} of one run")
    shards = [[*group.values()] for group in groups.values()]
    names = ["+".join(folder.path.resolve().name for folder in group) for group in shards]
    if len(set(names)) < len(names):
        names = ["+".join(str(folder.path) for folder in group) for group in shards]
    return [Run(name, group) for name, group in zip(names, shards, strict=True)]


def compare(run: Run, baseline: Run) -> dict[str, Any]:
    """`run` less `baseline`, paired over the tasks that are the same in both and have answers."""
    pairs = [
        (run.scores[id], baseline.scores[id])
        for id, entry in run.dataset.entries.items()
        if id in baseline.dataset
        and baseline.dataset.entries[id].sha256 == entry.sha256
        and run.scores[id].has_answers
        and _same_inputs(run, baseline, id)
    ]
    recording = run.manifest.replay_sha256
    comparison: dict[str, Any] = {
        "run": run.name,
        "baseline": baseline.name,
        "same_dataset": _contents(run) == _contents(baseline),
        "same_metric": _objective(run) == _objective(baseline),
        "shared_replies": len(run.replies & baseline.replies),
        "replies": len(run.replies),
        "same_recording": bool(recording and recording == baseline.manifest.replay_sha256),
        "tasks": len(pairs),
        "unfinished": sum(not (ours.finished and theirs.finished) for ours, theirs in pairs),
    }
    if not pairs:
        return comparison | {"difference": None, "interval": None, "noise": None}
    gain = Gain((ours.score for ours, _ in pairs), (theirs.score for _, theirs in pairs))
    costs = [ours.cost_usd - theirs.cost_usd for ours, theirs in pairs]
    is_known = not (is_unpriced(run.summary) or is_unpriced(baseline.summary))
    dearer = sum(costs) / len(pairs) if is_known else None
    return comparison | gain.figures() | {"cost_per_task_usd": dearer}


def _objective(run: Run) -> tuple[str, int]:
    return run.manifest.metric, run.manifest.attempts


def _contents(run: Run) -> dict[str, str]:
    """Without the context, whose effect is a fair thing to measure."""
    return {id: entry.sha256 for id, entry in run.dataset.entries.items()}


def _same_inputs(run: Run, baseline: Run, id: str) -> bool:
    both_finished = run.scores[id].finished and baseline.scores[id].finished
    return not both_finished or run.inputs[id] == baseline.inputs[id]
