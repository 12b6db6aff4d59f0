"""The recording format: one candidate a line, for one test input, as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt

from abduce.errors import InputError
from abduce.programs.candidate import Candidate, Cost, Fit
from abduce.tasks import Task
from abduce.tasks.jsonl import read_jsonl
from abduce.tasks.settings import validated

FORMAT = 2
"""Format 1 has no `options`, and numbers the samples of each channel and model together."""


class Line(BaseModel):
    """Other keys are ignored. Those from `format` on are abduce's own, and may be absent."""

    model_config = ConfigDict(allow_inf_nan=False)

    task: str
    test_index: NonNegativeInt | None = None
    model: str | None = None
    channel: str | None = None
    sample: int | None = None
    answer: Any = None
    program: str | None = None
    trace: str | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost_usd: NonNegativeFloat | None = None
    seconds: float | None = None
    format: int | None = None
    answered: bool = False
    """Tells an answer of JSON null from none."""
    rule: str = ""
    hypothesis: str | None = None
    training: tuple[int, int] | None = None
    repairs: int = 0
    sure: bool = False
    rival: bool = False
    default_model: bool = False
    error: str | None = None
    options: Any = None
    """Its source's, where they differ from the defaults. Each set numbers its samples apart."""

    @property
    def variant(self) -> dict[str, Any] | None:
        """None where the line does not say. Others may use the key for something else."""
        is_ours = (self.format or 1) > 1 and isinstance(self.options, dict)
        return self.options if is_ours else None


def lines(task: Task, candidates: Iterable[Candidate]) -> Iterator[dict[str, Any]]:
    """A program's cost is split equally between its lines, so that the column adds up."""
    for item in candidates:
        indices = [item.asked] if item.asked is not None else [*range(len(task.test))] or [None]
        usd, read, written, seconds = item.cost.split(len(indices))
        for index in indices:
            yield vars(
                Line.model_construct(
                    task=task.id,
                    test_index=index,
                    model=item.model,
                    channel=item.channel,
                    sample=item.sample,
                    answer=None if index is None else item.answers.get(index),
                    program=item.program,
                    trace=item.trace,
                    input_tokens=round(read),
                    output_tokens=round(written),
                    cost_usd=usd,
                    seconds=round(seconds, 3),
                    format=FORMAT,
                    answered=index in item.answers,
                    rule=item.rule,
                    hypothesis=item.hypothesis,
                    training=item.fit and item.fit[:2],
                    repairs=item.repairs,
                    sure=index in item.sure,
                    rival=item.rival,
                    default_model=item.default_model,
                    error=item.error,
                    options=item.variant,
                )
            )


class Recording:
    """Recorded candidates by task, in the order in which they were recorded."""

    def __init__(self, recorded: Iterable[Line]) -> None:
        by_task: dict[str, list[Line]] = defaultdict(list)
        for line in recorded:
            by_task[line.task].append(line)
        self._candidates = {task: _candidates(group) for task, group in by_task.items()}
        self._inputs = {
            task: {line.test_index for line in group} for task, group in by_task.items()
        }
        self._models: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
        for candidates in self._candidates.values():
            for item in candidates:
                for default in {False, item.default_model}:
                    self._models[item.channel, default][item.model] = None

    @classmethod
    def read(cls, path: Path) -> "Recording":
        """From JSON Lines, gzipped or not."""
        recording = cls(read_lines(path))
        if not recording.tasks:
            raise InputError(f"{path} holds no recorded candidates")
        return recording

    @property
    def tasks(self) -> list[str]:
        return list(self._candidates)

    def candidates(self, task_id: str) -> list[Candidate]:
        return self._candidates.get(task_id, [])

    def inputs(self, task: Task) -> list[int]:
        """The task's test inputs that were recorded. A line with no index covers them all."""
        recorded = self._inputs.get(task.id, set())
        return [index for index in range(len(task.test)) if recorded & {index, None}]

    def has_options(self, task_id: str) -> bool:
        """Whether it says which options the task's sources had."""
        return all(item.variant is not None for item in self.candidates(task_id))

    def models(self, channel: str, *, default: bool = False) -> list[str]:
        """With `default`, the model that played by default, if the recording says."""
        return sorted(
            self._models.get((channel, default)) or self._models.get((channel, False), {})
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> "Recording":
        return self


def read_lines(path: Path) -> Iterator[Line]:
    for where, data in read_jsonl(path):
        line = validated(Line, data, where)
        if (line.format or FORMAT) > FORMAT:
            raise InputError(f"{where} has format {line.format}: upgrade abduce")
        yield line


def _candidates(recorded: list[Line]) -> list[Candidate]:
    """One task's. Our own lines for one program are joined again; others' are renumbered from 0."""
    joined: dict[Any, Candidate] = {}
    numbers, for_all = _renumbered(recorded), _programs_for_all_inputs(recorded)
    for position, line in enumerate(recorded):
        candidate = _candidate(line, numbers[position])
        covers_all = _program_key(line) in for_all
        key = _program_key(line) if covers_all else position
        if covers_all:
            candidate = replace(candidate, asked=None)
        if earlier := joined.get(key):
            candidate = replace(
                earlier,
                answers={**earlier.answers, **candidate.answers},
                sure=earlier.sure | candidate.sure,
                cost=earlier.cost.plus(candidate.cost),
            )
        joined[key] = candidate
    return list(joined.values())


def _programs_for_all_inputs(recorded: list[Line]) -> set[tuple[Any, ...]]:
    """Ours that have a line at every input. A replay also writes programs made for only one."""
    inputs = defaultdict(set)
    for line in recorded:
        if line.format is not None and line.program is not None:
            inputs[_program_key(line)].add(line.test_index)
    every_input = {line.test_index for line in recorded} - {None}
    return {key for key, indices in inputs.items() if indices >= every_input}


def _program_key(line: Line) -> tuple[Any, ...]:
    source = line.channel, line.model, repr(line.variant)
    return line.format, source, line.sample, line.repairs, line.program


def _renumbered(recorded: list[Line]) -> dict[int, int]:
    numbers, counts = {}, Counter[Any]()
    for position, line in sorted(enumerate(recorded), key=lambda pair: pair[1].sample or 0):
        source = line.test_index, line.channel, line.model
        numbers[position] = (line.sample or 0) if line.format else counts[source]
        counts[source] += 1
    return numbers


def _candidate(line: Line, sample: int) -> Candidate:
    index = line.test_index
    answered = line.answered or line.answer is not None
    fit = Fit(*line.training) if line.training else None
    if line.program and not fit and "answer" in line.model_fields_set:
        fit = Fit(int(answered), 1)  # others record a program's answer only if it passed
    amounts = line.cost_usd, line.input_tokens, line.output_tokens, line.seconds
    return Candidate(
        channel=line.channel or ("code" if line.program else "text"),
        model="unknown" if line.model is None else line.model,
        sample=sample,
        answers={index or 0: line.answer} if answered else {},
        asked=index,
        rule=line.rule,
        hypothesis=line.hypothesis,
        program=line.program,
        fit=fit,
        repairs=line.repairs,
        trace=line.trace or "",
        error=line.error,
        sure=frozenset([index or 0] if line.sure else []),
        rival=line.rival,
        default_model=line.default_model,
        variant=line.variant,
        cost=Cost(*(max(amount or 0, 0) for amount in amounts)),
    )
