"""python -m benchmarks [MODULE…] prints the tables in docs/benchmarks.md."""

import os
import sys
import tempfile
from importlib import import_module

from benchmarks.common import TABLES

TIMINGS = "commands evaluation sandbox solving tables table_peers text_search tuning"
"""The other modules measure accuracy, and are each run alone."""


def main() -> None:
    rows = []
    for name in sys.argv[1:] or TIMINGS.split():
        with tempfile.TemporaryDirectory() as cache:
            os.environ["ABDUCE_CACHE_DIR"] = cache
            rows += import_module(f"benchmarks.{name}").run()
    for table in TABLES:
        title, meaning = table
        if lines := [f"| {' | '.join(row[:4])} |" for row in rows if row.table == table]:
            head = f"## {title}\n\n| Job | abduce | Baseline | {meaning} |\n|---|---|---|---|"
            print(head, *lines, "", sep="\n")


if __name__ == "__main__":
    main()
