"""Recorded candidates, from a file or a run folder, and the part of a data set that they cover."""

from pathlib import Path

from abduce.cache import digest
from abduce.errors import InputError
from abduce.eval.dataset import Dataset
from abduce.eval.folder import RunFolder
from abduce.programs.recording import Line, Recording
from abduce.tasks.settings import validated

EVERYTHING = {"stage": [{"sources": [{"channel": "recorded"}]}]}
"""The plan that votes over all that was recorded."""


def read_recording(path: Path | str, dataset: Dataset | None = None) -> Recording:
    """A run folder is refused if one of its tasks is another task in `dataset`."""
    path = Path(path)
    if not path.is_dir():
        return Recording.read(path)
    folder = RunFolder(path)
    for problem in folder.dataset():
        task = problem.task
        if dataset and task.id in dataset:
            now = dataset[task.id].task
            if (now.train, now.test) != (task.train, task.test):
                raise InputError(
                    f"task {task.id!r} has other examples or test inputs in {dataset.name} than "
                    f"it had in {path}"
                )
    rows = (row for outcome in folder.outcomes() for row in folder.candidates(outcome))
    recording = Recording(validated(Line, row, str(path)) for row in rows)
    if not recording.tasks:
        raise InputError(f"{path} holds no recorded candidates")
    return recording


def covered(dataset: Dataset, recording: Recording) -> list[str]:
    """The ids of the tasks with a recorded input, or recorded and with no test."""
    tasks = (dataset[id].task for id in recording.tasks if id in dataset)
    return [task.id for task in tasks if recording.inputs(task) or not task.test]


def strays(dataset: Dataset, recording: Recording) -> dict[str, int]:
    """How much was recorded for tasks, and for test inputs, that the data set lacks."""
    known = [id for id in recording.tasks if id in dataset]
    inputs = 0
    for id in known:
        asked = {item.asked for item in recording.candidates(id)} - {None}
        inputs += len(asked.difference(range(len(dataset[id].task.test))))
    return {"stray_tasks": len(recording.tasks) - len(known), "stray_inputs": inputs}


def recording_sha256(recording: Recording, *, traces: bool) -> str:
    """Of what can change a replay's result. Its `traces` can only if a judge reads them."""

    def of_task(id: str) -> str:
        return digest(
            *(
                [item.channel, item.model, item.sample, item.answers, item.program, item.cost.usd]
                + ([item.trace] if traces else [])
                for item in recording.candidates(id)
            )
        )

    return digest({id: of_task(id) for id in recording.tasks})
