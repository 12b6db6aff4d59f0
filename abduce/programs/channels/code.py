"""Programs written straight from the examples, with or without a Python tool."""

from dataclasses import replace

from pydantic import Field

from abduce.programs.asking import Asked
from abduce.programs.candidate import Candidate, Cost
from abduce.programs.channels.base import Channel, Need, SampledSource, Share, Work
from abduce.programs.channels.repair import MAX_REPAIRS, Draft, with_repairs
from abduce.programs.job import each
from abduce.sandbox import entry_point
from abduce.signatures import wording


class CodeSource(SampledSource):
    channel: str = "code"
    repairs: int = Field(default=0, ge=0, le=MAX_REPAIRS)
    tool: bool = False
    runs: int = Field(default=4, ge=1, le=32)
    """How many times the model may use the tool."""

    def needs(self) -> list[Need]:
        first = Need("write", self.samples)
        if self.tool:
            first = Need(
                "explore", self.samples * (self.runs + 1), rules=self.runs, replies=self.runs
            )
        repairs = Need("repair", self.samples * self.repairs, rules=2, replies=1)
        return [first, repairs] if self.repairs else [first]

    def numbering(self) -> tuple[str, str, int]:
        return ("explore" if self.tool else "write"), self.view, self.samples


class CodeChannel(Channel[CodeSource]):
    settings = CodeSource

    def candidates(self, work: Work, share: Share[CodeSource]) -> list[Candidate]:
        source, task = share.source, work.job.task
        inputs = source.inputs_for_programs(task)

        def write(number: int) -> Draft:
            sample = share.first_request + number
            if source.tool:
                asked = _explore(work, sample, source.runs, inputs)
            else:
                asked = work.ask("write", sample, **inputs)
            return Draft(work.program(share, number, asked), asked)

        return with_repairs(work, share, each(write, range(source.samples)), source.repairs, inputs)


def _explore(work: Work, sample: int, runs: int, inputs: dict[str, str]) -> Asked:
    """Runs what the model asks for until it gives its program. The log becomes the trace."""
    task = work.job.task
    variables = {
        "train_inputs": [example.input for example in task.train],
        "train_outputs": [example.output for example in task.train],
        "test_inputs": list(task.test),
    }
    turns: list[str] = []
    cost, previous = Cost(), None
    while True:
        log, runs_left = "\n\n".join(turns), runs - len(turns)
        asked = work.ask("explore", sample, previous, **inputs, log=log, runs_left=runs_left)
        cost = cost.plus(asked.cost)
        if not (asked.output and asked.output.is_experiment and runs_left):
            if asked.output and not entry_point(asked.output.source):
                asked = replace(asked, output=None, error="the tool's runs ended with no program")
            return replace(asked, reply="\n\n".join([*turns, asked.reply]), cost=cost)
        printed = work.job.printed(asked.output.source, variables)
        turns.append(wording.tool_turn(asked.reply, printed))
        previous = asked
