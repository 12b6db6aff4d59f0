"""The ways to reduce proposed hypotheses to those worth implementing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from abduce.errors import InputError
from abduce.models import estimate_tokens
from abduce.programs.asking import Asked
from abduce.programs.channels.base import Work
from abduce.programs.job import each
from abduce.signatures import wording

MAX_COMPARED_CHARACTERS = 2000


class Idea(NamedTuple):
    text: str
    asked: Asked


Filtered = tuple[list[Idea], list[Asked]]
"""The hypotheses that are left, and the calls that it took."""


def distinct(ideas: Sequence[Idea]) -> list[Idea]:
    first: dict[str, Idea] = {}
    for idea in ideas:
        first.setdefault(idea.text, idea)
    return list(first.values())


def _summarized(work: Work, ideas: list[Idea], keep: int, puzzle: str) -> Filtered:
    room = work.job.runtime.profile(work.model_for("summarize")).prompt_room
    texts = [idea.text for idea in ideas]
    excess = estimate_tokens("\n".join(texts)) / max(1, 0.9 * room - estimate_tokens(puzzle))
    if excess > 1:
        texts = texts[: max(keep, int(len(texts) / excess))]
        work.job.notes.add("Not every hypothesis fits the summarizing model's context.")
    root = replace(ideas[0].asked, chain=())
    asked = work.ask(
        "summarize", 0, root, puzzle=puzzle, proposals=wording.numbered(texts), most=keep
    )
    if asked.output is None:
        return distinct(ideas)[:keep], [asked]  # the proposals are paid for, and still good

    def summary(number: int, text: str) -> Idea:
        words = set(text.lower().split())
        origin = max(ideas, key=lambda idea: len(words & set(idea.text.lower().split())))
        chain = origin.asked.chain + asked.chain
        return Idea(text, replace(asked, id=f"{asked.id}.{number}", chain=chain))

    return [summary(n, item.text) for n, item in enumerate(asked.output[:keep])], [asked]


def _ranked(work: Work, ideas: list[Idea], keep: int, puzzle: str) -> Filtered:
    """By how well a model, given a hypothesis, reproduces an example that it is not shown."""
    task, ideas = work.job.task, distinct(ideas)
    # The longest example is the likeliest to tell rules apart.
    hidden = max(task.train, key=lambda example: len(str(example)))
    shown = [example for example in task.train if example != hidden]
    inputs = {
        "puzzle": wording.puzzle(replace(task, train=tuple(shown))),
        "test": task.kind.show(hidden.input),
    }
    tries = each(
        lambda idea: work.ask("answer", 0, idea.asked, **inputs, hypothesis=idea.text), ideas
    )

    def likeness(asked: Asked) -> tuple[bool, float]:
        if asked.output is None:
            return False, -1
        given, expected = task.kind.key(asked.output.value), task.kind.key(hidden.output)
        starts = given[:MAX_COMPARED_CHARACTERS], expected[:MAX_COMPARED_CHARACTERS]
        if len(given) == len(expected):
            return given == expected, sum(map(str.__eq__, given, expected)) / len(given)
        return False, SequenceMatcher(None, *starts).ratio() / 2

    order = sorted(zip(ideas, tries, strict=True), key=lambda pair: likeness(pair[1]), reverse=True)
    return [idea for idea, _ in order[:keep]], tries


def _picked(work: Work, ideas: list[Idea], keep: int, puzzle: str) -> Filtered:
    job, ideas = work.job, distinct(ideas)
    if job.runtime.pick is None:
        raise InputError('filter = "human" needs someone to pick the hypotheses')
    picked = job.runtime.pick(job.task, [idea.text for idea in ideas])
    if picked is None:
        job.incomplete = True
        job.notes.add("Hypotheses are waiting to be picked. Pick some, then run this again.")
    proposed = {idea.text: idea for idea in ideas}
    # A person may also reword a hypothesis, or write a new one.
    written = Asked(f"{ideas[0].asked.id}/picked", "")
    return [proposed.get(text) or Idea(text, written) for text in picked or []], []


FILTERS: dict[str, Callable[[Work, list[Idea], int, str], Filtered]] = {
    "none": lambda work, ideas, keep, puzzle: (ideas, []),
    "summarize": _summarized,
    "rank": _ranked,
    "human": _picked,
}
