"""What every channel that asks a model must do, on every kind."""

import dspy
import pytest

from abduce.programs import Runtime, load_plan
from abduce.programs.channels import CHANNELS
from abduce.tasks import make_task
from abduce.tasks.fences import fenced
from tests.programs.common import plan, run, source
from tests.scripted import Reply, program

TASKS = {
    "grid": (make_task([([[1], [2]], [[2], [1]])], [[[3], [4]], [[5], [6]]]), [[4], [3]]),
    "text": (make_task([("ab", "ba")], ["cd", "ef"]), "dc"),
    "value": (make_task([([10, 20], [20, 10])], [[30, 40], [50, 60]]), [40, 30]),
}
SOURCES = {
    "code": source("code", samples=2),
    "tool": source("code", samples=2, tool=True),
    "hypothesis": source("hypothesis", hypotheses=2, filter="summarize", keep=1, programs=2),
    "ranked": source("hypothesis", hypotheses=2, filter="rank", keep=1, programs=2, view="objects"),
    "parsel": source("hypothesis", hypotheses=1, decompositions=1, programs=2),
    "text": source("text", samples=2, think_longer=True),
    "spelled": source("spelled", samples=2),
    "image": source("image", samples=2),
}
ONLY_FOR = {"image": "grid", "spelled": "text"}
CASES = [(kind, name) for kind in TASKS for name in SOURCES if ONLY_FOR.get(name, kind) == kind]


def able(kind):
    task, first_answer = TASKS[kind]
    replies = {
        "propose": "Rule: MARK reverse it.",
        "summarize": "1. MARK reverse it.",
        "answer": "MARK\n" + fenced(task.kind.show(first_answer)),
    }
    return lambda request: replies.get(request.step, "TRACE " + program("text[::-1]"))


def test_every_channel_is_in_the_suite_or_needs_no_model():
    assert {item["channel"] for item in SOURCES.values()} == CHANNELS.built_in.keys() - {
        "search",
        "recorded",
    }


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_candidates_answer_carry_their_cost_and_are_bought_once(serve, kind, name):
    (task, expected), server = TASKS[kind], serve(able(kind))
    chosen, models = plan([SOURCES[name]]), server.models(vision=True)
    result = run(server, chosen, task, models=models)
    sent = len(server.requests)

    assert result.answers[0] == expected
    assert all(item.trace and item.model == "scripted" for item in result.candidates)
    assert sum(item.cost.usd for item in result.candidates) == pytest.approx(result.cost_usd)
    assert result.calls == sent <= load_plan(chosen).most_calls(len(task.test))
    assert not any("TRACE" in request.text for request in server.requests), "one saw another"

    again = run(server, chosen, task, models=server.models(vision=True))
    assert (again.candidates, again.spent_usd, len(server.requests)) == (result.candidates, 0, sent)


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("", "empty"),
        (Reply("1,2", finish="length"), "truncated"),
        (Reply("maximum context length is 9", status=400), "overflows"),
    ],
)
def test_a_useless_reply_is_a_failed_candidate_and_never_a_second_call(serve, name, reply, cause):
    server = serve(lambda request: reply)
    task = TASKS["grid"][0] if name != "spelled" else make_task([("ab", "")], ["cd"])
    result = run(server, plan([SOURCES[name]]), task, models=server.models(vision=True))
    assert result.status == "unsolved"
    assert any(cause in failure for failure in result.failures)
    assert len(server.requests) <= 4


@pytest.mark.parametrize("name", SOURCES)
def test_a_channel_is_a_module_of_its_own(serve, name):
    kind = ONLY_FOR.get(name, "grid")
    (task, expected), server = TASKS[kind], serve(able(kind))
    options = SOURCES[name]
    channel = CHANNELS[options["channel"]](runtime=Runtime(), **options)
    with dspy.context(lm=server.models().lm("scripted")):
        candidates = channel.deepcopy()(task=task).candidates
    assert channel.predictors()
    assert candidates[0].answers[0] == expected
