"""Tasks that multiply a number, a scripted model that sometimes solves them, and recordings.

They prove plumbing only.
"""

import json
import random
import re
import threading
from collections import Counter

from abduce.eval.harness import Harness
from abduce.eval.metrics import EXACT
from abduce.eval.replay import EVERYTHING
from abduce.optimize.tuning import sources
from abduce.optimize.tuning.pool import Pool
from abduce.programs import Recording, Runtime, Solver
from tests.scripted import answer, program

FIRST_FACTOR = 101


def write_tasks(folder, count):
    """Each raises its input to itself, and multiplies that by a factor of its own."""
    path = folder / "tasks.jsonl"
    path.write_text("".join(json.dumps(task(number)) + "\n" for number in range(count)))
    return path


def task(number, tests=1):
    factor = FIRST_FACTOR + number
    pairs = [{"input": x, "output": x**x * factor} for x in range(1, 4 + tests)]
    return {"id": f"t{number}", "train": pairs[:3], "test": pairs[3:]}


def truth(number, index=0):
    return task(number, index + 1)["test"][index]["output"]


class Multiplier:
    """Right with a chance that depends on the task, the step and the model."""

    def __init__(self, chance=None):
        self._chance = chance or (lambda request, number: (0.1, 0.4, 0.7, 0.9)[number % 4])
        self._asked = Counter()
        self._guard = threading.Lock()

    def factor(self, request):
        """The output for the input 1."""
        own = request.text.rpartition("</other_puzzle>")[2]
        return int(re.search(r"^1\d\d$|(?<=: )1\d\d$", f"{own}\n{request.puzzle}", re.M)[0])

    def __call__(self, request):
        factor = self.factor(request)
        with self._guard:
            self._asked[key := (factor, request.step, request.body["model"])] += 1
            dice = random.Random(f"{key} {self._asked[key]}")
        if dice.random() >= self._chance(request, factor - FIRST_FACTOR):
            factor += dice.randint(1, 6)
        return {
            "propose": f"Rule: raise it to itself and multiply by {factor}.",
            "summarize": f"1. Multiply by {factor}.\n2. Multiply by {factor + 1}.",
            "answer": answer(256 * factor),
            "judge": "FIRST: A\nSECOND: B",
        }.get(request.step, program(f"value**value * {factor}", "value"))


def write_recording(folder, count, models, seed=0):
    """`models` gives each model's (chance of being right, price, samples)."""
    dice = random.Random(seed)
    lines = [
        {"task": f"t{number}", "test_index": 0, "model": model, "sample": sample, "cost_usd": usd}
        | {"answer": truth(number) if dice.random() < chance else dice.randrange(20)}
        for number in range(count)
        for model, (chance, usd, samples) in models.items()
        for sample in range(samples)
    ]
    path = folder / "recording.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def pool_of(problems, lines, metric=EXACT):
    runtime = Runtime(recording=Recording(lines))
    solver = Solver(EVERYTHING, runtime)
    made = {problem.task.id: solver(task=problem.task).candidates for problem in problems}
    return Pool(Harness(runtime, metric), problems, sources.recorded(made), {})
