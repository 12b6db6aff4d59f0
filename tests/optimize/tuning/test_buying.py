import math

from abduce.eval import Metric, Problem
from abduce.eval.harness import Harness
from abduce.optimize.tuning import sources
from abduce.optimize.tuning.buying import PROBE_TASKS, Buyer
from abduce.programs import Recording, Runtime, Solver
from abduce.programs.recording import Line
from tests.optimize.tuning.world import task, truth

PROBLEMS = [Problem.parse(task(number), id=f"t{number}") for number in range(PROBE_TASKS + 2)]


def programs(model, usd, works):
    for number in range(len(PROBLEMS)):
        for sample in range(4):
            passes = works(number, sample)
            fixed = {"format": 2, "options": {}, "test_index": 0, "program": "p"}
            result = {"answer": truth(number) * passes, "training": (3 * passes, 3)}
            yield Line(
                task=f"t{number}", model=model, sample=sample, cost_usd=usd, **fixed | result
            )


def test_an_abler_source_is_kept_though_no_task_of_the_probe_needs_it():
    recording = Recording(
        [
            *programs("cheap", 1, lambda number, sample: number < PROBE_TASKS and sample == 0),
            *programs("feeble", 2, lambda number, sample: False),
            *programs("able", 3, lambda number, sample: True),
        ]
    )
    start = Solver("direct", Runtime(recording=recording))
    offered = sources.recorded({name: recording.candidates(name) for name in recording.tasks})
    with Harness(start.runtime, Metric()) as harness:
        buyer = Buyer(harness, start, PROBLEMS, price=6, money=math.inf)
        list(buyer.rounds(list(offered)))
    reached = {item.source.model: item.held[0].sum() for item in buyer.pool().samples}
    assert reached == {"cheap": len(PROBLEMS), "feeble": PROBE_TASKS, "able": len(PROBLEMS)}
