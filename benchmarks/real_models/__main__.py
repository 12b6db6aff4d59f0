"""python -m benchmarks.real_models prints the tables in docs/prompts.md.

`make real-models` runs it beside an Ollama of its own. Rerun it to resume: replies are cached.
"""

import argparse
import os
from pathlib import Path

from benchmarks.common import PUBLIC_DATA, ROOT
from benchmarks.real_models.experiments import PARTS, Experiments
from benchmarks.real_models.servers import LARGE, SMALL, settings
from benchmarks.real_models.tasks import HELD_OUT, own_tasks, public_tasks


def main() -> None:
    ollama = os.environ.get("ABDUCE_OLLAMA_URL")
    parser = argparse.ArgumentParser(description=__doc__)
    for name in (LARGE, SMALL):
        parser.add_argument(
            f"--{name}",
            dest=name,
            metavar="URL",
            default=ollama and f"{ollama}/v1",
            required=not ollama,
            help="a server with OpenAI's chat API that has this model, up to and including /v1",
        )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--held-out", type=int, default=HELD_OUT, help="tasks to score on")
    parser.add_argument("--fit", type=int, default=90, help="tasks to compile and tune on")
    parser.add_argument("--concurrency", type=int, default=4)
    parser.add_argument("--out", type=Path, default=ROOT / "runs" / "real-models")
    options = parser.parse_args()

    has_public_tasks = (PUBLIC_DATA / "strings").is_dir()
    if not has_public_tasks:
        print("ABDUCE_PUBLIC_DATA holds no string tasks, so those in examples/ stand in.\n")
    tasks = public_tasks() if has_public_tasks else own_tasks()
    models = {
        name: settings(name, vars(options)[name], options.concurrency) for name in (LARGE, SMALL)
    }
    options.out.mkdir(parents=True, exist_ok=True)
    fit, held_out = tasks.fit[: options.fit], tasks.held_out[: options.held_out]
    experiments = Experiments(models, fit, held_out, options.out)
    print("| Program | Model | Right, % | Against the bare 1.7B prompt | Its cost |")
    print("|---|---|---|---|---|")
    for part in options.parts:
        for row in getattr(experiments, part)():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
