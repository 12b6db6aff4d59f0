"""From a name, a file or a folder to a `Dataset`."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from abduce.errors import InputError
from abduce.eval.dataset import Dataset, Problem
from abduce.eval.hub import hub_rows, parquet_rows
from abduce.eval.sygus import parse_sygus
from abduce.tasks import Kind, read_json, with_context
from abduce.tasks.files import folded_keys, parse_json, read_limited
from abduce.tasks.jsonl import read_jsonl

# arckit's names for the commits of each benchmark's repository, and for their splits.
NAMED = {
    f"arc-agi-{number}/{name}": (commit, split)
    for number, commit in ((1, "aa922be"), (2, "f3283f7"))
    for name, split in (("training", "train"), ("evaluation", "eval"))
}
_ID_KEYS = ("id", "task_id", "name", "filename")
_NOT_IN_HEADER = "id", "task_id", "task", "train", "test"
_SECOND_LINE = "Extra data", 2
_KAGGLE_EXTRAS = re.compile(r"(solutions|submission)\.json$", re.IGNORECASE)

DatasetLike: TypeAlias = Dataset | Path | str | Mapping[str, Any] | Iterable[Any]


class Raw(NamedTuple):
    id: str
    data: Any
    where: str
    context: Any = None
    """What its file says of all its tasks."""


def load_dataset(
    spec: DatasetLike, *, kind: Kind | str | None = None, context: str | None = None
) -> Dataset:
    """Read and check every task. Raises `InputError`, naming the first one at fault.

    Args:
        spec: A name such as arc-agi-2/evaluation, hf:OWNER/NAME[:SPLIT], a folder, a .json,
            .jsonl, .sl or .parquet file, or the tasks themselves, as in a task file or as
            `Problem`s.
        kind: The kind of every task, or its name. By default each task's is inferred.
        context: What you know about all the tasks. It goes before any context of their own.

    Example:
        >>> pair = {"input": "ab", "output": "AB"}
        >>> load_dataset({"upper": {"train": [pair], "test": [pair]}}, context="Codes").ids
        ['upper']
    """
    if isinstance(spec, Dataset) and not context:
        return spec
    name = "the data set"
    if isinstance(spec, str | os.PathLike):
        name, tasks = str(spec), _raw_tasks(str(spec))
    elif isinstance(spec, Mapping):
        tasks = _in_object(spec, name, "task")
    else:
        name = spec.name if isinstance(spec, Dataset) else name
        tasks = _listed(((f"task {number}", task) for number, task in enumerate(spec, 1)), "task")
    dataset = Dataset(name, _problems(tasks, name, kind, context))
    if not dataset:
        raise InputError(f"{name} holds no tasks")
    return dataset


def read_ids(given: str) -> list[str]:
    """Ids between commas; or a file of them, as a JSON list or one to a line."""
    if not os.path.isfile(given):  # noqa: PTH113 (a long list of ids is too long a name for Path)
        return [id.strip() for id in given.split(",") if id.strip()]
    text = _text(Path(given))
    if text.lstrip().startswith("["):
        return [str(id) for id in parse_json(text, given)]
    return [line.strip() for line in text.splitlines() if line.strip()]


def _text(path: Path) -> str:
    content = read_limited(path)
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not Unicode text: save it as UTF-8") from None


def _problems(
    tasks: Iterable[Raw], name: str, kind: Kind | str | None, context: str | None
) -> Iterator[Problem]:
    places: dict[str, str] = {}
    for id, data, where, shared in tasks:
        if id in places:
            raise InputError(
                f"{name} has two tasks with the id {id!r}: at {places[id]}, and at {where}"
            )
        places[id] = where
        try:
            problem = data if isinstance(data, Problem) else Problem.parse(data, id=id, kind=kind)
            yield replace(problem, task=with_context(with_context(problem.task, shared), context))
        except InputError as error:
            raise InputError(f"{where}: {error}") from None


def _raw_tasks(spec: str) -> Iterable[Raw]:
    path = Path(spec)
    if spec.lower() in NAMED:
        from arckit.data import get_data_json

        commit, split = NAMED[spec.lower()]
        return _by_id(dict(sorted(get_data_json(commit)[split].items())), spec)
    if spec.startswith("hf:"):
        return _listed(hub_rows(spec), "row")
    if not os.path.exists(spec):  # noqa: PTH110 (Path raises for a name that is too long)
        raise InputError(
            f"there is no data set {spec}: give a file, a folder, hf:OWNER/NAME, or one of "
            + ", ".join(NAMED)
        )
    if path.is_dir():
        return _folder(path)
    if reader := _reader(path):
        return reader(path, path.stem)
    raise InputError(f"{spec} is not a kind of file that holds tasks: {', '.join(_READERS)}")


def _folder(folder: Path) -> Iterator[Raw]:
    """A task is named by its file, and by its path too where two files have one name."""
    files = {
        path: reader
        for path in sorted(folder.rglob("*"))
        if (reader := _reader(path))
        and path.is_file()
        and not _KAGGLE_EXTRAS.search(path.name)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    }
    stems = Counter(path.stem for path in files)
    for path, reader in files.items():
        in_full = path.relative_to(folder).with_suffix("").as_posix()
        yield from reader(path, path.stem if stems[path.stem] == 1 else in_full)


def _json(path: Path, name: str) -> Iterable[Raw]:
    try:
        data = read_json(path)
    except InputError as error:
        # Hugging Face's to_json writes a task a line, whatever the file is called.
        fault = error.__context__
        if isinstance(fault, json.JSONDecodeError) and (fault.msg, fault.lineno) == _SECOND_LINE:
            return _lines(path, name)
        raise
    if isinstance(data, list):
        return _listed(((f"{path}, task {at}", task) for at, task in enumerate(data, 1)), name)
    if not isinstance(data, dict) or not _holds_tasks(data):
        return [Raw(name, data, str(path))]
    solutions = path.with_name(re.sub("challenges", "solutions", path.name, flags=re.IGNORECASE))
    if solutions != path and solutions.exists():
        _add_solutions(data, solutions)
    return _in_object(data, str(path), name)


def _holds_tasks(data: dict[str, Any]) -> bool:
    """Whether it is a collection of tasks, and not one task."""
    _, rest = _context_apart(data)
    return _under_tasks(rest) is not None or all(isinstance(item, dict) for item in rest.values())


def _under_tasks(data: Mapping[str, Any]) -> Any:
    """The list or object under "tasks", unless that is the id of a task. Else None."""
    fields = {str(key).strip().lower(): value for key, value in data.items()}
    tasks = fields.get("tasks")
    is_by_id = isinstance(tasks, dict) and "train" not in folded_keys(tasks)
    return tasks if "train" not in fields and (is_by_id or isinstance(tasks, list)) else None


def _context_apart(data: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """An object's "context", unless that is the id of a task, and the rest of it."""
    context, rest = None, {}
    for key, value in data.items():
        if str(key).strip().lower() == "context" and not isinstance(value, dict | Problem):
            context = value
        else:
            rest[key] = value
    return context, rest


def _in_object(data: Mapping[str, Any], where: str, name: str) -> Iterator[Raw]:
    """Tasks by id or under "tasks", with the "context" beside them if there is one."""
    context, rest = _context_apart(data)
    listed = _under_tasks(rest)
    if isinstance(listed, list):
        tasks = _listed(((f"{where}, task {at}", task) for at, task in enumerate(listed, 1)), name)
    else:
        tasks = _by_id(rest if listed is None else listed, where)
    return (task._replace(context=task.context or context) for task in tasks)


def _add_solutions(challenges: dict[str, Any], path: Path) -> None:
    solutions = read_json(path)
    for id, task in challenges.items():
        tests = folded_keys(task).get("test") if isinstance(task, dict) else None
        if not isinstance(tests, list) or not all(isinstance(test, dict) for test in tests):
            continue  # the task's own check names the fault
        outputs = solutions.get(id) if isinstance(solutions, dict) else None
        if not isinstance(outputs, list) or len(outputs) != len(tests):
            raise InputError(f"{path} must list one output for each test input of task {id!r}")
        for test, output in zip(tests, outputs, strict=True):
            test["output"] = output


def _sygus(path: Path, name: str) -> Iterable[Raw]:
    text = _text(path)
    try:
        return [Raw(name, parse_sygus(text), str(path))]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _by_id(tasks: Mapping[str, Any], where: str) -> Iterator[Raw]:
    return (Raw(str(id), data, f"{where}, task {id!r}") for id, data in tasks.items())


def _listed(rows: Iterable[tuple[str, Any]], name: str) -> Iterator[Raw]:
    """A task with no id of its own is named by its place.

    An item with "context" and no examples is no task: it speaks of all that follow it.
    """
    number, context = 0, None
    for where, data in rows:
        fields = folded_keys(data) if isinstance(data, dict) else {}
        could_be_task = any(isinstance(value, list | dict) for value in fields.values())
        if "context" in fields and not could_be_task and fields.keys().isdisjoint(_NOT_IN_HEADER):
            context = fields["context"]
            continue
        number += 1
        if isinstance(data, Problem):
            fields = {"id": data.task.id}
        ids = (fields[key] for key in _ID_KEYS if fields.get(key) is not None)
        yield Raw(str(next(ids, f"{name}-{number}")), data, where, context)


def _lines(path: Path, name: str) -> Iterable[Raw]:
    return _listed(read_jsonl(path), name)


Reader = Callable[[Path, str], Iterable[Raw]]
_READERS: dict[str, Reader] = {
    ".json": _json,
    ".jsonl": _lines,
    ".ndjson": _lines,
    ".jsonl.gz": _lines,
    ".sl": _sygus,
    ".parquet": lambda path, name: _listed(parquet_rows(path), name),
}


def _reader(path: Path) -> Reader | None:
    return next((read for end, read in _READERS.items() if path.name.lower().endswith(end)), None)
