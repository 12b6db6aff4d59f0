"""Execution feedback: while no program passes, repair one of each distinct behaviour."""

from dataclasses import replace
from typing import Any, NamedTuple

from abduce.programs.asking import Asked
from abduce.programs.candidate import Candidate
from abduce.programs.channels.base import Share, Work
from abduce.programs.job import each
from abduce.signatures import wording

MAX_REPAIRS = 10


class Draft(NamedTuple):
    candidate: Candidate
    asked: Asked


def with_repairs(
    work: Work, share: Share[Any], drafts: list[Draft], rounds: int, inputs: dict[str, str]
) -> list[Candidate]:
    """The drafts' candidates, then those of up to `rounds` rounds of repair."""

    def repair(draft: Draft) -> Draft:
        faulty, fit = draft.candidate, draft.candidate.fit
        assert faulty.program is not None and fit is not None
        # The call that wrote a failing program is nothing to learn from.
        parent = replace(draft.asked, chain=draft.asked.chain[:-1])
        asked = work.ask(
            "repair",
            0,
            parent,
            **inputs,
            hypothesis=faulty.hypothesis or "",
            faulty=wording.code(faulty.program),
            failure=fit.failure,
        )
        number = faulty.sample - share.first_slot
        lineage = {"hypothesis": faulty.hypothesis, "repairs": faulty.repairs + 1}
        return Draft(work.program(share, number, asked, **lineage), asked)

    made = [draft.candidate for draft in drafts]
    for _ in range(rounds):
        if work.job.halt or any(draft.candidate.verified for draft in drafts):
            break
        clusters: dict[str, Draft] = {}
        for draft in drafts:
            if draft.candidate.fit:
                clusters.setdefault(draft.candidate.fit.behaviour, draft)
        drafts = each(repair, clusters.values())
        made += [draft.candidate for draft in drafts]
    return made
