"""Tasks, and a scripted model whose success depends on its prompt. It proves plumbing only.

Every task multiplies by a factor. The model gets a multiple of three right unaided, and any other
only when its prompt holds a demo or `HINT`, which is what it writes when asked for instructions.
"""

import json
import re
from pathlib import Path

from tests.scripted import answer, program

HINT = "Divide an output by its input."
CODE = '[[stage]]\nsources = [{ channel = "code" }]\n'
TEXT = '[[stage]]\nsources = [{ channel = "text" }]\n'
HYPOTHESIS = '[[stage]]\nsources = [{ channel = "hypothesis", hypotheses = 1, demos = false }]\n'


def task(factor):
    pairs = [{"input": n, "output": n * factor} for n in (101, 103, 107)]
    return {"id": f"times-{factor}", "train": pairs[:2], "test": pairs[2:]}


def write_tasks(count=20, path="tasks.jsonl"):
    Path(path).write_text("\n".join(json.dumps(task(factor)) for factor in range(2, 2 + count)))
    return path


def write_rules(count=20):
    rules = [
        {"task": f"times-{n}", "descriptions": [f"Take {n} of it."]} for n in range(2, 2 + count)
    ]
    Path("rules.jsonl").write_text("\n".join(map(json.dumps, rules)))
    return "rules.jsonl"


def factor_in(puzzle):
    given, output = re.search(r"Input: (\d+)\nOutput: (\d+)", puzzle).groups()
    return int(output) // int(given)


def is_reflection(request):
    return not request.puzzle.startswith("A puzzle")


def reflection(request, instruction=HINT):
    """In the format that DSPy's adapter asks for."""
    if "new_instruction" in request.text:
        return json.dumps({"new_instruction": instruction})
    fields = "proposed_instruction", "summary", "observations"
    name = next(name for name in fields if f"<{name}>" in request.text)
    return f"<{name}>{instruction}</{name}>"


def pupil(request):
    if is_reflection(request):
        return reflection(request)
    factor = factor_in(request.puzzle)
    helped = HINT in request.text or "<other_puzzle>" in request.text
    guess = factor if helped or factor % 3 == 0 else 1
    if request.step == "implement":
        guess = re.findall(r"Suggested rule: Multiply by (\d+)", request.text)[-1]
    return reply(request, guess)


def reply(request, factor):
    if request.step == "propose":
        return f"Rule: Multiply by {factor}."
    if request.step == "answer":
        return answer(107 * factor)
    return program(f"n * {factor}", "n")


def stubborn(request):
    """No prompt changes what it gets right."""
    if is_reflection(request):
        return reflection(request, f"Try harder, attempt {len(request.text)}. " * 5)
    factor = factor_in(request.puzzle)
    return reply(request, factor if factor % 3 == 0 else 1)
