"""A data set: tasks with their test answers, kept packed until one is needed."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from abduce.cache import digest
from abduce.errors import InputError
from abduce.tasks import KINDS, Example, Kind, Task, Value, parse_task
from abduce.tasks.files import folded_keys
from abduce.tasks.task import plain


@dataclass(frozen=True)
class Problem:
    """A task, which a solver may see, and its test answers, which it may not."""

    task: Task
    answers: tuple[Value, ...] | None
    """One for each test input; None if they are withheld, as in a competition's test set."""

    @classmethod
    def parse(cls, data: Any, *, id: str, kind: Kind | str | None = None) -> "Problem":
        """From a task file's JSON. Examples may contradict each other: some public ones do."""
        task = parse_task(data, id=id, kind=kind, allow_contradictions=True)
        tests = [folded_keys(test) for test in folded_keys(data).get("test") or []]
        null_is_answer = task.kind.output_fault(None) is None
        answers = tuple(
            plain(test["output"])
            for test in tests
            if "output" in test and (test["output"] is not None or null_is_answer)
        )
        if tests and not answers:
            return cls(task, None)
        if len(answers) != len(tests):
            raise InputError('give an "output" for every test, or for none')
        for number, answer in enumerate(answers, 1):
            if fault := task.kind.output_fault(answer):
                raise InputError(f"the output of test {number} {fault}")
        return cls(task, answers)

    def content(self) -> dict[str, Any]:
        """As JSON that `restore` reads."""
        task = self.task
        fields = {"kind": task.kind.name, "train": task.train, "test": task.test}
        context = {"context": task.context} if task.context else {}
        return fields | {"answers": self.answers} | context

    @classmethod
    def restore(cls, id: str, content: Mapping[str, Any]) -> "Problem":
        train = tuple(Example(*pair) for pair in content["train"])
        kind, context = KINDS.named(content["kind"]), content.get("context", "")
        task = Task(kind, train, tuple(content["test"]), id, context=context)
        return cls(task, None if content["answers"] is None else tuple(content["answers"]))


class Entry(NamedTuple):
    """A problem at a fiftieth of its size as Python lists."""

    id: str
    sha256: str
    """Of its examples, tests and answers."""
    packed: bytes
    size: int
    """In bytes of JSON."""
    hypotheses: tuple[str, ...] = ()
    context: str = ""

    @classmethod
    def of(cls, problem: Problem) -> "Entry":
        task, content = problem.task, problem.content()
        content.pop("context", None)  # so that runs with and without it can be compared
        text = json.dumps(content, separators=(",", ":")).encode()
        sha256 = hashlib.sha256(text).hexdigest()
        return cls(
            task.id, sha256, zlib.compress(text, 1), len(text), task.hypotheses, task.context
        )

    def problem(self) -> Problem:
        problem = Problem.restore(self.id, json.loads(zlib.decompress(self.packed)))
        task = replace(problem.task, hypotheses=self.hypotheses, context=self.context)
        return replace(problem, task=task)


class Dataset:
    """Iterate over it for `Problem`s. Every method that selects returns a new data set."""

    def __init__(self, name: str, problems: Iterable[Problem | Entry]) -> None:
        self.name = name
        self.entries: dict[str, Entry] = {}
        for problem in problems:
            entry = problem if isinstance(problem, Entry) else Entry.of(problem)
            if entry.id in self.entries:
                raise InputError(f"{name} has two tasks with the id {entry.id!r}")
            self.entries[entry.id] = entry

    @property
    def ids(self) -> list[str]:
        return list(self.entries)

    @cached_property
    def sha256(self) -> str:
        """Of the ids, examples, tests, answers and context, whatever their order and format."""
        rows = sorted(
            [entry.id, entry.sha256, *([digest(entry.context)] if entry.context else [])]
            for entry in self.entries.values()
        )
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Problem]:
        return (entry.problem() for entry in self.entries.values())

    def __getitem__(self, id: str) -> Problem:
        return self.entries[id].problem()

    def __contains__(self, id: object) -> bool:
        return id in self.entries

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {len(self)} tasks>"

    def largest(self) -> Problem:
        return max(self.entries.values(), key=lambda entry: entry.size).problem()

    def select(self, ids: Iterable[str]) -> "Dataset":
        """These tasks, in the data set's order. An unknown id is an `InputError`."""
        wanted = set(ids)
        if unknown := sorted(wanted - self.entries.keys()):
            more = f" (nor {len(unknown) - 1} more of those ids)" if unknown[1:] else ""
            raise InputError(f"{self.name} has no task {unknown[0]!r}{more}")
        return Dataset(self.name, (item for item in self.entries.values() if item.id in wanted))

    def sample(self, count: int, seed: int = 0) -> "Dataset":
        """At most `count` tasks. With one seed, a larger sample holds every smaller one."""
        if count < 1:
            raise InputError(f"a sample needs at least one task, not {count}")

        def lot(id: str) -> bytes:
            return hashlib.sha256(json.dumps([seed, id]).encode()).digest()

        return self.select(sorted(self.entries, key=lot)[:count])

    def shard(self, number: int, count: int) -> "Dataset":
        """Part `number`, from 1, of `count` parts that differ in size by one task at most."""
        return self.select(sorted(self.entries)[number - 1 :: count])

    def with_hypotheses(self, rules: Mapping[str, Sequence[str]]) -> "Dataset":
        """With each task's `hypotheses` set from `rules`, as `read_descriptions` returns them."""
        entries = self.entries.values()
        return Dataset(
            self.name, (item._replace(hypotheses=tuple(rules.get(item.id, ()))) for item in entries)
        )
