"""What someone would write without abduce. Nothing here goes through it."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import dspy
from dspy.lm15 import Config, Message, Request

from benchmarks.real_models.tasks import RawTask

BARE = "Transform the input as in the examples. Reply with the output only."
DEMOS = 3
"""As many as abduce's compile allows itself."""


class Scores(NamedTuple):
    """By task."""

    right: list[float]
    usd: list[float]


class Infer(dspy.Signature):
    """Transform the input as in the examples."""

    examples: str = dspy.InputField()
    input: str = dspy.InputField()
    output: str = dspy.OutputField()


def bare_prompt(model: dict[str, Any], tasks: Sequence[RawTask]) -> Scores:
    def answer(task: RawTask, lm: dspy.LM) -> str:
        turns = []
        for pair in task["train"]:
            turns += [Message.user(_text(pair["input"])), Message.assistant(pair["output"])]
        turns.append(Message.user(_text(task["test"][0]["input"])))
        options = Config(temperature=0, max_tokens=model["max_tokens"])
        return lm(Request(model=lm.model, system=BARE, messages=turns, config=options)).text or ""

    return _scored(answer, model, tasks)


def plain_dspy(model: dict[str, Any], fit: Sequence[RawTask], tasks: Sequence[RawTask]) -> Scores:
    """`dspy.Predict` with its default adapter, compiled by `dspy.BootstrapFewShot`."""
    optimizer = dspy.BootstrapFewShot(
        metric=lambda wanted, got, trace=None: wanted.output == got.output.strip(),
        max_bootstrapped_demos=DEMOS,
        max_labeled_demos=DEMOS,
        max_errors=len(fit),
    )
    with dspy.context(lm=_lm(model)):
        program = optimizer.compile(dspy.Predict(Infer), trainset=[*map(_example, fit)])

    def answer(task: RawTask, lm: dspy.LM) -> str:
        try:
            return program(**_example(task).inputs(), lm=lm).output
        except dspy.AdapterParseError:
            return ""

    return _scored(answer, model, tasks)


def _scored(
    answer: Callable[[RawTask, dspy.LM], str], model: dict[str, Any], tasks: Sequence[RawTask]
) -> Scores:
    def score(task: RawTask) -> tuple[float, float]:
        lm, price = _lm(model), model["price"]
        is_right = answer(task, lm).strip() == task["test"][0]["output"]
        used = [call["response"].usage for call in lm.history]
        cost = sum(
            u.input_tokens * price["input"] + u.output_tokens * price["output"] for u in used
        )
        return float(is_right), cost / 1e6

    with ThreadPoolExecutor(model["concurrency"]) as threads:
        return Scores(*map(list, zip(*threads.map(score, tasks), strict=True)))


def _lm(model: dict[str, Any]) -> dspy.LM:
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or DSPy downloads a table
    limit = model["max_tokens"]
    return dspy.LM(model["model"], api_base=model["api_base"], temperature=0, max_tokens=limit)


def _example(task: RawTask) -> dspy.Example:
    shown = [f"Input: {_text(pair['input'])}\nOutput: {pair['output']}" for pair in task["train"]]
    given, output = _text(task["test"][0]["input"]), task["test"][0]["output"]
    example = dspy.Example(examples="\n\n".join(shown), input=given, output=output)
    return example.with_inputs("examples", "input")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
