"""How often compile claims a gain, where there is none and where there is one of 20 points.

The models are simulated, so this measures compile's statistics and no model's accuracy.
Run it with `python -m benchmarks.compiling [SEEDS]`.
"""

import json
import os
import random
import re
import sys
import tempfile

import abduce
from tests.scripted import ScriptedModel

TASKS = 80
PLAN = {"stage": [{"sources": [{"channel": "text"}]}]}


def coin_tosses(request, task, seed, gain):
    """Every call is right or wrong by chance."""
    return random.Random(f"{seed} {request.number}").random() < 0.45 + gain


def no_randomness(request, task, seed, gain):
    """One prompt always gets one answer, and any change to it is a new toss."""
    return random.Random(f"{seed} {request.text}").random() < 0.45 + gain


def easy_and_hard(request, task, seed, gain):
    """A task is within its skill or not, and a tenth of the calls go the other way."""
    is_able = (task * 37 + seed) % TASKS / TASKS < 0.4 + gain / 0.8
    return is_able != (random.Random(f"{seed} {request.number}").random() < 0.1)


def tasks():
    for number in range(TASKS):
        pairs = [{"input": f"t{number}i{at}", "output": f"t{number}o{at}"} for at in range(4)]
        yield {"id": str(number), "train": pairs[:3], "test": pairs[3:]}


def claims_gain(world, seed, gain):
    def reply(request):
        shown = re.findall(r"t(\d+)i3", request.text)  # the test inputs: any demo's, then its own
        task, has_demos = int(shown[-1]), len(set(shown)) > 1
        is_right = world(request, task, seed, gain * has_demos)
        return json.dumps(f"t{task}o3" if is_right else "wrong")

    server = ScriptedModel(reply)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["ABDUCE_CACHE_DIR"] = cache
        options = {"plan": PLAN, "config": server.config(), "budget": 100, "seed": seed}
        compiled = abduce.compile(list(tasks()), **options)
    server.close()
    return compiled.improved, len(server.requests)


def main():
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 5)
    print("| Simulated model | Claims a gain of none | Keeps a gain of 20 points | Calls a run |")
    print("|---|---|---|---|")
    for world in (coin_tosses, no_randomness, easy_and_hard):
        runs = [[claims_gain(world, seed, gain) for seed in seeds] for gain in (0, 0.2)]
        cells = [f"{sum(claimed for claimed, _ in made)} of {len(seeds)}" for made in runs]
        calls = sum(count for made in runs for _, count in made) // (2 * len(seeds))
        print(f"| {world.__doc__} | {' | '.join(cells)} | {calls} |", flush=True)


if __name__ == "__main__":
    main()
