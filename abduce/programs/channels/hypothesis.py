"""Hypothesis Search: propose rules in words, reduce them, implement each, repair."""

from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

from abduce.programs.asking import Asked
from abduce.programs.candidate import Candidate, Cost
from abduce.programs.channels.base import (
    EVERY_MODEL,
    MAX_SAMPLES,
    Channel,
    ModelSource,
    Need,
    Share,
    Work,
)
from abduce.programs.channels.filters import FILTERS, Idea, distinct
from abduce.programs.channels.parsel import recombined
from abduce.programs.channels.repair import MAX_REPAIRS, Draft, with_repairs
from abduce.programs.job import each
from abduce.signatures import wording
from abduce.signatures.demos import proposal_demos


class HypothesisSource(ModelSource):
    channel: str = "hypothesis"
    hypotheses: int = Field(default=8, ge=0, le=MAX_SAMPLES)
    """How many to propose. Those that a person gave come first, and pass every filter."""
    filter: Literal["none", "summarize", "rank", "human"] = "none"
    keep: int = Field(default=4, ge=1, le=MAX_SAMPLES)
    """How many a summary or a ranking leaves."""
    programs: int = Field(default=1, ge=1, le=MAX_SAMPLES)
    repairs: int = Field(default=0, ge=0, le=MAX_REPAIRS)
    decompositions: int = Field(default=0, ge=0, le=64)
    """Parsel: outlines per hypothesis, each implemented `programs` times and recombined."""
    combinations: int = Field(default=256, ge=1, le=100_000)
    """The most recombined programs to run per outline."""
    demos: bool = True
    """Show two built-in worked examples when proposing, unless the prompt has its own."""

    @model_validator(mode="after")
    def _one_model(self) -> Self:
        if self.model == EVERY_MODEL:
            raise ValueError(f'model = "{EVERY_MODEL}" needs a channel that has samples')
        return self

    @property
    def kept(self) -> int:
        """The most hypotheses that it implements; one, if it waits for a person's."""
        reduces = self.filter in ("summarize", "rank")
        return max(1, min(self.keep, self.hypotheses) if reduces else self.hypotheses)

    @property
    def slots(self) -> int:
        per_outline = self.programs + 1  # and the best recombination
        return self.kept * (self.decompositions * per_outline or self.programs)

    def needs(self) -> list[Need]:
        outlines = self.kept * self.decompositions
        written = (outlines or self.kept) * self.programs
        needs = [
            Need("implement", written, rules=1, replies=bool(outlines)),
            Need("propose", self.hypotheses),
            Need("summarize", self.filter == "summarize", rules=self.hypotheses),
            Need("answer", self.hypotheses * (self.filter == "rank"), rules=1),
            Need("decompose", outlines, rules=1),
            Need("repair", self.slots * self.repairs, rules=3, replies=1),
        ]
        return [need._replace(calls=int(need.calls)) for need in needs if need.calls]

    def numbering(self) -> tuple[str, str, int]:
        return "propose", self.view, self.hypotheses or 1


class HypothesisChannel(Channel[HypothesisSource]):
    settings = HypothesisSource

    def candidates(self, work: Work, share: Share[HypothesisSource]) -> list[Candidate]:
        source, task = share.source, work.job.task
        inputs = source.inputs_for_programs(task)
        ideas, shared = self._ideas(work, share, inputs["puzzle"])
        # Each brief is a hypothesis, with the outline to follow under Parsel.
        briefs = [(idea, idea.asked, "") for idea in ideas]
        if source.decompositions:
            orders = [(idea, n) for idea in ideas for n in range(source.decompositions)]
            outlines = each(lambda order: _outline(work, *order, inputs["puzzle"]), orders)
            shared += outlines
            briefs = [
                (idea, asked, wording.code(asked.output.source))
                for (idea, _), asked in zip(orders, outlines, strict=True)
                if asked.output
            ]
        stride = source.programs + bool(source.decompositions)

        def implement(at: int) -> list[Draft]:
            idea, parent, outline = briefs[at]

            def write(n: int) -> Draft:
                asked = work.ask(
                    "implement", n, parent, **inputs, hypothesis=idea.text, outline=outline
                )
                candidate = work.program(share, at * stride + n, asked, hypothesis=idea.text)
                return Draft(candidate, asked)

            drafts = each(write, range(source.programs))
            if outline:
                sample = share.first_slot + at * stride + source.programs
                drafts += recombined(work.job, drafts, sample, source.combinations)
            return drafts

        drafts = [draft for drafts in each(implement, range(len(briefs))) for draft in drafts]
        made = with_repairs(work, share, drafts, source.repairs, inputs)
        if not made:
            error = next((asked.error for asked in shared if asked.error), "there is no hypothesis")
            made = [work.candidate(share, 0, Asked("", work.model_for("implement"), error=error))]
        overhead = Cost().plus(*(asked.cost for asked in shared)).split(len(made))
        return [replace(candidate, cost=candidate.cost.plus(overhead)) for candidate in made]

    def _ideas(
        self, work: Work, share: Share[HypothesisSource], puzzle: str
    ) -> tuple[list[Idea], list[Asked]]:
        """The hypotheses to implement, and every call made for them."""
        source, task = share.source, work.job.task
        origin = Asked(f"given/{share.first_request}/{share.first_slot}", "")
        given = [Idea(text, origin) for text in task.hypotheses]
        if not source.hypotheses:
            return distinct(given), []
        demos = self.prompts.propose.demos
        if source.demos and not any("hypothesis" in demo for demo in demos):
            demos = proposal_demos(task.kind.name)
        samples = range(share.first_request, share.first_request + source.hypotheses)
        proposals = each(lambda n: work.ask("propose", n, puzzle=puzzle, demos=demos), samples)
        ideas = [Idea(asked.output.text, asked) for asked in proposals if asked.output]
        more: list[Asked] = []
        if ideas and not work.job.halt:
            ideas, more = FILTERS[source.filter](work, ideas, source.kept, puzzle)
        return distinct([*given, *ideas]), [*proposals, *more]


def _outline(work: Work, idea: Idea, number: int, puzzle: str) -> Asked:
    return work.ask("decompose", number, idea.asked, puzzle=puzzle, hypothesis=idea.text)
