"""apply beside Polars' map_elements and pandas' apply, which run the same exported function.

Each case has two rows. In the first, the peers run the bare `transform`, which checks nothing. In
the second they run `sure_or_none`, which doubts the same rows as `apply`.

python -m benchmarks.table_peers [ROWS]
"""

import random
import runpy
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl

import abduce
from benchmarks.common import Row
from benchmarks.tables import names

Function = Callable[[str], str | None]

ROUNDS = 5
ENOUGH_SECONDS = 1.5
EXAMPLES = 6


def run(size: int = 1_000_000) -> list[Row]:
    return [row for name, job in jobs(size).items() for row in _timed(name, *job)]


def jobs(size: int) -> dict[str, tuple[list[str], Callable[[str], str]]]:
    """The inputs and the right answers. Several take very cheap functions, on purpose."""
    chance = random.Random(0)
    days = [f"{date(2015, 1, 1) + timedelta(days):%d/%m/%Y}" for days in range(3650)]
    kinds = [name.replace(" ", " > ") for name in names(200)]
    people, hosts = names(size), ["example.com", "mail.example.org", "example.net"]
    return {
        "3,650 dates": (
            chance.choices(days, k=size),
            lambda text: "-".join(reversed(text.split("/"))),
        ),
        "200 categories": (chance.choices(kinds, k=size), lambda text: text.split()[2].upper()),
        "distinct initials": (people, lambda text: "".join(f"{w[0]}." for w in text.split())),
        "distinct surnames": (people, lambda text: text.split()[1]),
        "distinct emails": (
            [f"{name.lower().replace(' ', '.')}@{chance.choice(hosts)}" for name in people],
            lambda text: text.split("@")[0].replace(".", " ").title(),
        ),
        "distinct amounts": (
            [f"{cents / 100:.2f}" for cents in chance.sample(range(10**8), size)],
            lambda text: f"${Decimal(text):,}",
        ),
    }


def _timed(name: str, inputs: list[str], answer: Callable[[str], str]) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        rule, table, out = (Path(folder, file) for file in ("rule.py", "in.csv", "out.csv"))
        frame = pl.DataFrame({"id": range(len(inputs)), "text": inputs})
        frame.write_csv(table)
        for_pandas = pd.read_csv(table, dtype={"text": str})
        examples = {text: answer(text) for text in inputs[:EXAMPLES]}
        abduce.fill(frame[:2000], "new", sources="text", examples=examples).export(rule)
        exported = runpy.run_path(str(rule))

        def by_polars(function: Function, frame: pl.DataFrame = frame) -> pl.DataFrame:
            return frame.with_columns(new=frame["text"].map_elements(function, pl.String))

        def by_pandas(function: Function, frame: pd.DataFrame = for_pandas) -> pd.DataFrame:
            return frame.assign(new=frame["text"].apply(function))

        def read_by_polars(path: Path) -> pl.DataFrame:
            return pl.read_csv(path, schema_overrides={"text": pl.String})

        abduce.apply(rule, table, "new", out=out)
        wanted = by_polars(exported["sure_or_none"])
        if not all(
            map(wanted.equals, [abduce.apply(rule, frame, "new").table, read_by_polars(out)])
        ):
            raise AssertionError("apply and map_elements gave different columns")
        return [
            *_rows(
                f"apply, {name}, {len(inputs):,} rows of Polars",
                exported,
                lambda: abduce.apply(rule, frame, "new"),
                by_polars,
                by_pandas,
            ),
            *_rows(
                f"apply, {name}, {len(inputs):,} rows of CSV",
                exported,
                lambda: abduce.apply(rule, table, "new", out=out),
                lambda function: by_polars(function, read_by_polars(table)).write_csv(out),
                lambda function: by_pandas(
                    function, pd.read_csv(table, dtype={"text": str})
                ).to_csv(out, index=False),
            ),
        ]


def _rows(
    job: str,
    exported: dict[str, Function],
    own: Callable[[], object],
    *peers: Callable[[Function], object],
) -> Iterator[Row]:
    seconds = _median_seconds(own)
    for name in ("transform", "sure_or_none"):
        polars, pandas = (_median_seconds(partial(peer, exported[name])) for peer in peers)
        theirs = f"{name}: {polars:.2f} s by map_elements, {pandas:.2f} s by pandas"
        yield Row(job, f"{seconds:.2f} s", theirs, f"{seconds / min(polars, pandas):.2f}x")


def _median_seconds(call: Callable[[], object]) -> float:
    """A call that takes seconds varies little, so it is made only once."""
    times = [_seconds(call)]
    while len(times) < ROUNDS and sum(times) < ENOUGH_SECONDS:
        times.append(_seconds(call))
    return statistics.median(times)


def _seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


if __name__ == "__main__":
    for row in run(*map(int, sys.argv[1:])):
        print(" | ".join(row[:4]))
