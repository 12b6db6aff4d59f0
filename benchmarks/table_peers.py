"""apply beside Polars' map_elements and pandas' apply, which run the same exported function.

Each case has two rows. In the first, the peers run the bare `transform`, which checks nothing. In
the second they run `sure_or_none`, which doubts the same rows as `apply`. That takes minutes, so it
is timed on a tenth of the rows and multiplied by ten.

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
ENOUGH_SECONDS = 1.0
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


def _timed(name: str, inputs: list[str], answer: Callable[[str], str]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        rule, out = Path(folder, "rule.py"), Path(folder, "out.csv")
        whole = Peers(inputs, Path(folder, "whole.csv"), out)
        tenth = Peers(inputs[: len(inputs) // 10], Path(folder, "tenth.csv"), out)
        examples = {text: answer(text) for text in inputs[:EXAMPLES]}
        abduce.fill(whole.frame[:2000], "new", sources="text", examples=examples).export(rule)
        exported = runpy.run_path(str(rule))
        own = {
            "Polars": lambda: abduce.apply(rule, whole.frame, "new").table,
            "CSV": lambda: abduce.apply(rule, whole.path, "new", out=out).table,
        }
        wanted = tenth.by_polars(exported["sure_or_none"], tenth.frame)
        for made in (own["Polars"](), pl.read_csv(own["CSV"](), schema=wanted.schema)):
            if not made[: len(wanted)].equals(wanted):
                raise AssertionError("apply and map_elements gave different columns")
        for kind, call in own.items():
            job, seconds = f"apply, {name}, {len(inputs):,} rows of {kind}", _median_seconds(call)
            for function, peers, scale in (("transform", whole, 1), ("sure_or_none", tenth, 10)):
                calls = peers.calls(exported[function])[kind]
                polars, pandas = (scale * _median_seconds(call) for call in calls)
                theirs = f"{function}: {polars:.2f} s by map_elements, {pandas:.2f} s by pandas"
                yield Row(job, f"{seconds:.2f} s", theirs, f"{seconds / min(polars, pandas):.2f}x")


class Peers:
    """A table in each library and in a file, and how a user of each would add the column."""

    def __init__(self, inputs: list[str], path: Path, out: Path) -> None:
        self.path, self._out = path, out
        self.frame = pl.DataFrame({"id": range(len(inputs)), "text": inputs})
        self.frame.write_csv(path)
        self._for_pandas = self._read_by_pandas()

    def calls(self, function: Function) -> dict[str, list[Callable[[], object]]]:
        """By Polars, then by pandas."""
        polars, pandas = partial(self.by_polars, function), partial(self._by_pandas, function)
        return {
            "Polars": [lambda: polars(self.frame), lambda: pandas(self._for_pandas)],
            "CSV": [
                lambda: polars(pl.read_csv(self.path, schema=self.frame.schema)).write_csv(
                    self._out
                ),
                lambda: pandas(self._read_by_pandas()).to_csv(self._out, index=False),
            ],
        }

    def by_polars(self, function: Function, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(new=frame["text"].map_elements(function, pl.String))

    def _by_pandas(self, function: Function, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(new=frame["text"].apply(function))

    def _read_by_pandas(self) -> pd.DataFrame:
        return pd.read_csv(self.path, dtype={"text": str})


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
