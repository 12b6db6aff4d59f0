"""apply beside Polars' map_elements and pandas' apply, which run the same exported function.

python -m benchmarks.table_peers [ROWS]
"""

import random
import runpy
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import polars as pl

import abduce
from benchmarks.common import Row
from benchmarks.tables import names

ROUNDS = 3
EXAMPLES = 6


def run(size: int = 1_000_000) -> list[Row]:
    return [row for name, job in jobs(size).items() for row in _timed(name, *job)]


def jobs(size: int) -> dict[str, tuple[list[str], Callable[[str], str]]]:
    """The inputs and the right answers. The categories and surnames take very cheap functions."""
    chance = random.Random(0)
    days = [f"{date(2015, 1, 1) + timedelta(days):%d/%m/%Y}" for days in range(3650)]
    kinds = [name.replace(" ", " > ") for name in names(200)]
    return {
        "3,650 dates": (
            chance.choices(days, k=size),
            lambda text: "-".join(reversed(text.split("/"))),
        ),
        "200 categories": (chance.choices(kinds, k=size), lambda text: text.split()[2].upper()),
        "distinct initials": (names(size), lambda text: "".join(f"{w[0]}." for w in text.split())),
        "distinct surnames": (names(size), lambda text: text.split()[1]),
    }


def _timed(name: str, inputs: list[str], answer: Callable[[str], str]) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        rule, table, out = (Path(folder, file) for file in ("rule.py", "in.csv", "out.csv"))
        frame = pl.DataFrame({"id": range(len(inputs)), "text": inputs})
        frame.write_csv(table)
        for_pandas = pd.read_csv(table)
        examples = {text: answer(text) for text in inputs[:EXAMPLES]}
        abduce.fill(frame[:2000], "new", sources="text", examples=examples).export(rule)
        transform = runpy.run_path(str(rule))["transform"]

        def by_polars(frame: pl.DataFrame) -> pl.DataFrame:
            return frame.with_columns(new=frame["text"].map_elements(transform, pl.String))

        def by_pandas(frame: pd.DataFrame) -> pd.DataFrame:
            return frame.assign(new=frame["text"].apply(transform))

        if not abduce.apply(rule, frame, "new", guess=True).table.equals(by_polars(frame)):
            raise AssertionError("apply and map_elements gave different columns")
        return [
            _row(
                f"apply, {name}, {len(inputs):,} rows of Polars",
                lambda: abduce.apply(rule, frame, "new"),
                lambda: by_polars(frame),
                lambda: by_pandas(for_pandas),
            ),
            _row(
                f"apply, {name}, {len(inputs):,} rows of CSV",
                lambda: abduce.apply(rule, table, "new", out=out),
                lambda: by_polars(pl.read_csv(table)).write_csv(out),
                lambda: by_pandas(pd.read_csv(table)).to_csv(out, index=False),
            ),
        ]


def _row(job: str, *calls: Callable[[], object]) -> Row:
    rounds = [[_seconds(call) for call in calls] for _ in range(ROUNDS)]
    own, polars, pandas = map(statistics.median, zip(*rounds, strict=True))
    peers = f"{polars:.2f} s by map_elements, {pandas:.2f} s by pandas"
    return Row(job, f"{own:.2f} s", peers, f"{own / min(polars, pandas):.2f}x")


def _seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


if __name__ == "__main__":
    for row in run(*map(int, sys.argv[1:])):
        print(" | ".join(row[:4]))
