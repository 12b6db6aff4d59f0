"""Small tasks that the built-in search is not asked about, and a short way to run a plan."""

from abduce.programs import Runtime, Solver
from abduce.tasks import make_task
from tests.scripted import program

REVERSE = make_task([("abc", "cba"), ("xy", "yx"), ("noon", "noon")], ["hello"], id="reverse")
RIGHT, WRONG = program("text[::-1]"), program("text")


def plan(*stages, **select):
    """Each stage is a list of sources, which may end with {"stop": ...}."""
    return {
        "stage": [
            {"sources": [s for s in stage if "channel" in s], "stop": stage[-1].get("stop", {})}
            for stage in stages
        ],
        "select": select,
    }


def source(channel, **options):
    return {"channel": channel, **options}


def run(server, chosen, task=REVERSE, *, models=None, need_function=False, **runtime):
    solver = Solver(chosen, Runtime(models or server.models(), **runtime))
    return solver(task=task, need_function=need_function)


def in_turn(*replies):
    """A script that gives these replies in order of arrival, and then the last one again."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]
