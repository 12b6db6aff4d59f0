"""A run folder. Both logs only grow, and a task counts once its line of results is whole."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from abduce.errors import InputError, StorageError
from abduce.eval.dataset import Dataset, Problem
from abduce.eval.manifest import Manifest
from abduce.eval.outcome import TaskOutcome
from abduce.tasks.files import parse_json
from abduce.tasks.jsonl import read_jsonl
from abduce.tasks.settings import validated
from abduce.tasks.writing import replacing, write_atomically

ACCOUNT = "run"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.ledger = path / "ledger"
        self._manifest = path / "run.json"
        self._tasks = path / "tasks.jsonl"
        self._results = path / "results.jsonl"
        self._candidates = path / "candidates.jsonl"

    def repeat(self, number: int) -> "RunFolder":
        """That of a repeat, from 0. Later ones are run folders inside the first one's."""
        return RunFolder(self.path / f"repeat-{number + 1}") if number else self

    def repeats(self) -> list["RunFolder"]:
        """Those that have been begun."""
        return [*takewhile(lambda folder: folder._manifest.exists(), map(self.repeat, count()))]

    def owns(self, path: Path) -> bool:
        own = self._manifest, self._tasks, self._results, self._candidates, self.ledger
        is_own = any(path.resolve().is_relative_to(part.resolve()) for part in own)
        return is_own or any(folder.owns(path) for folder in self.repeats()[1:])

    def manifest(self) -> Manifest:
        if not self._manifest.exists():
            raise InputError(f"{self.path} is not a run folder: make one with abduce eval --out")
        return Manifest.read(self._manifest)

    def dataset(self) -> Dataset:
        """The run's tasks with their answers, those of other shards too."""
        manifest = self.manifest()
        try:
            problems = (Problem.restore(row["id"], row) for _, row in read_jsonl(self._tasks))
            dataset = Dataset(manifest.dataset, problems)
            if dataset.sha256 == manifest.dataset_sha256:
                return dataset
        except (InputError, KeyError, TypeError) as error:
            if str(error).startswith("unknown kind"):
                raise InputError(f"{self.path} needs another package: {error}") from None
        raise InputError(f"{self._tasks} is damaged: run the same abduce eval again to restore it")

    def outcomes(self) -> Iterator[TaskOutcome]:
        """Each task's last. A final line that was cut off is no outcome."""
        last = {outcome.score.id: end for end, outcome in self._logged()}
        return (outcome for end, outcome in self._logged() if last.get(outcome.score.id) == end)

    def candidates(self, outcome: TaskOutcome) -> list[Any]:
        """A finished task's lines of the recording; none if they are not all there."""
        start, end = outcome.recorded
        if start == end or end > _size(self._candidates):
            return []
        with self._reading(self._candidates) as file:
            file.seek(start)
            rows = file.read(end - start).splitlines()
        return [parse_json(row, f"{self._candidates}, task {outcome.score.id}") for row in rows]

    @contextmanager
    def writing(self, manifest: Manifest, dataset: Dataset) -> Iterator[None]:
        """Start this run or resume it, keeping every other writer out meanwhile."""
        import fcntl

        self._refuse_other_contents(manifest)
        with ExitStack() as stack:
            with self._explained():
                self.path.mkdir(parents=True, exist_ok=True)
                lock = stack.enter_context((self.path / ".lock").open("a"))
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise InputError(
                        f"another abduce eval is running in {self.path}: wait for it, or split "
                        "the work with --shard, a folder for each"
                    ) from None
                self._refuse_other_contents(manifest)  # one may have come and gone
                if not self._manifest.exists():
                    write_atomically(self._manifest, json.dumps(vars(manifest), indent=1) + "\n")
                with replacing(self._tasks) as draft, draft.open("wb") as file:
                    file.writelines(_row({"id": p.task.id} | p.content()) for p in dataset)
                self._drop_cut_off_ends()
            yield

    def append(self, outcome: TaskOutcome, candidates: Iterable[dict[str, Any]]) -> None:
        with self._explained():
            with self._candidates.open("ab") as file:
                start = file.tell()
                file.writelines(map(_row, candidates))
                outcome.recorded = start, file.tell()
            with self._results.open("ab") as file:
                file.write(_row(outcome.model_dump()))

    def _refuse_other_contents(self, manifest: Manifest) -> None:
        from abduce.eval.upgrading import respelled  # it loads DSPy, which reading does not need

        if self._manifest.exists():
            earlier = respelled(self.manifest()).terms()
            if changed := [name for name, now in manifest.terms().items() if now != earlier[name]]:
                raise InputError(
                    f"{self.path} holds a run with a different {changed[0]}, and runs are never "
                    "mixed: give a new folder with --out. Cached replies are not bought again"
                )
        elif self.path.is_file() or any(self.path.glob("[!.]*")):
            raise InputError(f"{self.path} exists and is not a run folder: give a new one")

    def _drop_cut_off_ends(self) -> None:
        """The tasks that lose their lines run again, on cached replies."""
        available = _size(self._candidates)
        results_end = candidates_end = 0
        for end, outcome in self._logged():
            if outcome.recorded[1] > available:
                break
            results_end, candidates_end = end, outcome.recorded[1]
        for path, end in ((self._results, results_end), (self._candidates, candidates_end)):
            path.touch()
            os.truncate(path, end)

    def _logged(self) -> Iterator[tuple[int, TaskOutcome]]:
        """Each whole line of the results, with the byte at which it ends."""
        if not self._results.exists():
            return
        with self._reading(self._results) as file:
            for number, row in enumerate(file, 1):
                where = f"{self._results}, line {number}"
                if not row.endswith(b"\n"):
                    return
                try:
                    outcome = validated(TaskOutcome, parse_json(row, where), where)
                except InputError as error:
                    if not file.peek(1):
                        return
                    raise InputError(f"{error}. Delete that line, then resume the run") from None
                yield file.tell(), outcome

    @contextmanager
    def _reading(self, path: Path) -> Iterator[io.BufferedReader]:
        try:
            with path.open("rb") as file:
                yield file
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(
                f"cannot write to {self.path} ({error.strerror}). Finished tasks and paid replies "
                "are kept: free some space or make it writable, and run the same command to resume"
            ) from None


def _row(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
