"""How fill fares on real tables when its questions are answered: python -m benchmarks.table_jobs

Each job starts with its first three answers typed. Every round types the row that fill asks for
first or, where it has no rule, the first row with a new answer. No model is used.
"""

import csv
import gzip
import json
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import abduce
from abduce.errors import NoRuleError
from benchmarks.common import PUBLIC_DATA

FIRST_EXAMPLES, MOST_EXAMPLES = 3, 8
FIRST_ROW = 2


class Round(NamedTuple):
    examples: int
    right: int
    wrong: int
    missing: int
    question: int | None


def rounds(job: dict) -> list[Round]:
    typed = [at for at, answer in enumerate(job["truth"]) if answer][:FIRST_EXAMPLES]
    done = [_round(job, typed)]
    while done[-1].question is not None and len(typed) < MOST_EXAMPLES:
        typed.append(done[-1].question)
        done.append(_round(job, typed))
    return done


def _round(job: dict, typed: list[int]) -> Round:
    truth, column = job["truth"], job.get("target", "out")
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "table.csv"), Path(folder, "out.csv")
        with table.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow([*job["columns"], column])
            for at, row in enumerate(job["rows"]):
                writer.writerow([*row, (truth[at] or "<blank>") * (at in typed)])
        try:
            doubts = abduce.fill(table, column, out=out, plan="search").doubts
        except NoRuleError:
            cells, known = [""] * len(truth), {truth[at] for at in typed}
            asked = sorted(
                (at for at, y in enumerate(truth) if y), key=lambda at: truth[at] in known
            )
        else:
            with out.open(newline="", encoding="utf-8") as file:
                cells = [row[-1] for row in csv.reader(file)][1:]
            asked = [row - FIRST_ROW for group in doubts if group.teachable for row in group.rows]
    pairs = [pair for at, pair in enumerate(zip(cells, truth, strict=True)) if at not in typed]
    return Round(
        len(typed),
        right=sum(cell == wanted != "" for cell, wanted in pairs),
        wrong=sum(cell not in ("", wanted) for cell, wanted in pairs),
        missing=sum(cell == "" != wanted for cell, wanted in pairs),
        question=next((at for at in asked if at not in typed), None),
    )


def report(name: str, jobs: list[list[Round]]) -> None:
    first, last = ([job[at] for job in jobs] for at in (0, -1))
    finished = [item.examples for item in last if not item.wrong and not item.missing]
    right, wrong, missing = (
        sum(getattr(item, key) for item in first) for key in Round._fields[1:4]
    )
    silent = sum(item.wrong > 0 and item.question is None for item in last)
    print(
        f"{name}: {len(finished)} of {len(jobs)} finished, with {statistics.fmean(finished):.1f} "
        f"examples on average; {silent} wrong with nothing to ask; first run "
        f"{right / (right + wrong):.1%} right, {right / (right + wrong + missing):.0%} filled right"
    )


if __name__ == "__main__":
    with gzip.open(PUBLIC_DATA / "tables" / "jobs.jsonl.gz", "rt", encoding="utf-8") as lines:
        everything = [*map(json.loads, lines)]
    with ProcessPoolExecutor() as pool:
        results = [*pool.map(rounds, everything)]
    report("all", results)
    report("every third", results[2::3])
