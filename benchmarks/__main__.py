"""python -m benchmarks [MODULE…] prints the table in docs/benchmarks.md."""

import os
import pkgutil
import sys
import tempfile
from importlib import import_module

import benchmarks


def main() -> None:
    chosen = sys.argv[1:] or [
        module.name
        for module in pkgutil.iter_modules(benchmarks.__path__)
        if module.name not in ("__main__", "common", "real_models")
    ]
    print("| Job | abduce | Baseline | Ratio |\n|---|---|---|---|")
    for name in chosen:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["ABDUCE_CACHE_DIR"] = cache
            for row in import_module(f"benchmarks.{name}").run():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
