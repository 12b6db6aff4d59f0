"""fill and apply against a plain csv loop, and how often a filled cell is right.

python -m benchmarks.tables            times and memory
python -m benchmarks.tables level      memory at 10,000,000 rows, from a file and from a pipe
python -m benchmarks.tables columns    three columns in one run, beside one
python -m benchmarks.tables accuracy   the string sets, from three examples and no model
"""

import csv
import filecmp
import json
import os
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from benchmarks.common import GROWTH, PUBLIC_DATA, Row

ROUNDS = 3
EXAMPLES = 3
CITIES = ["London", "Zürich", "Arlington, VA", "Kumbakonam", "São Paulo", "Brno", "Manila"]
# The second is so cheap that nearly all of the time goes to reading, writing and doubting.
RULES = {"initials": "{0[0]}.{1[0]}.", "surnames": "{1}"}
PLAIN_LOOP = """
import csv, runpy, sys
transform = runpy.run_path(sys.argv[1])["transform"]
with open(sys.argv[2], newline="") as source, open(sys.argv[3], "w", newline="") as copy:
    rows, out = csv.reader(source), csv.writer(copy)
    out.writerow(next(rows))
    for row in rows:
        row[4] = row[4] or transform(row[1])
        out.writerow(row)
"""


def run() -> list[Row]:
    return [*(row for rule in RULES for row in _timed(rule)), *columns()]


def columns(size: int = 1_000_000) -> list[Row]:
    """A name is split into new columns, by examples on the command line."""

    def command(*made: str) -> list[str]:
        words = [sys.executable, "-m", "abduce", "fill", "large.csv", "--out", "out.csv"]
        for first, last in islice(_name_pairs(), 4):
            answers = {"last": last, "first": first, "initial": first[0]}
            words += ["--example", f"{first} {last} => {' | '.join(map(answers.get, made))}"]
        return [*words, "--from", "name", *(f"--column={name}" for name in made)]

    commands = command("first", "last", "initial"), command("last")
    with tempfile.TemporaryDirectory() as name:
        _write_people(Path(name, "large.csv"), size)
        rounds = [[_measured(c, Path(name))[0] for c in commands] for _ in range(ROUNDS)]
    three, one = map(statistics.median, zip(*rounds, strict=True))
    job = f"fill three columns, {size:,} CSV rows"
    return [Row(job, f"{three:.2f} s", f"{one:.2f} s for one", f"{three / one:.2f}x")]


def _timed(rule: str) -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_people(folder / "small.csv", 100, rule)
        _write_people(folder / "large.csv", 1_000_000, rule)
        commands = {
            "small": _abduce("fill", "small.csv"),
            "fill": _abduce("fill", "large.csv", "--export", "rule.py"),
            "apply": _abduce("apply", "rule.py", "large.csv"),
            "loop": [sys.executable, "-c", PLAIN_LOOP, "rule.py", "large.csv", "loop.csv"],
        }
        rounds = [{job: _measured(c, folder) for job, c in commands.items()} for _ in range(ROUNDS)]
        if not filecmp.cmp(folder / "out.csv", folder / "loop.csv", shallow=False):
            raise AssertionError("apply and the plain loop wrote different files")
    seconds = {job: statistics.median(item[job][0] for item in rounds) for job in commands}
    loop, small = seconds["loop"], seconds["small"]
    rows = [
        Row(
            f"{job} {rule}, 1,000,000 CSV rows",
            f"{seconds[job]:.2f} s, {max(item[job][1] for item in rounds):.0f} MB",
            f"{loop:.2f} s in a plain csv loop",
            f"{seconds[job] / loop:.2f}x",
        )
        for job in ("apply", "fill")
    ]
    return [*rows, Row(f"fill {rule}, 100 rows", f"{small:.2f} s", "2 s", f"{small / 2:.2f}x")]


def level() -> list[Row]:
    """Peak memory of abduce's own process. Each sandbox holds one batch, whatever the file."""
    peaks: dict[str, list[float]] = {"fill": [], "apply": [], "apply in a pipe": []}
    with tempfile.TemporaryDirectory() as name:
        for size in (1_000_000, 10_000_000):
            _write_people(Path(name, "large.csv"), size)
            fill = _abduce("fill", "large.csv", "--export", "rule.py")
            peaks["fill"].append(_measured(fill, Path(name))[1])
            peaks["apply"].append(
                _measured(_abduce("apply", "rule.py", "large.csv"), Path(name))[1]
            )
            piped = shlex.join([*_abduce("apply", "rule.py", "-")[:-1], "-"])
            shell = ["sh", "-c", f"cat large.csv | {piped} | cat"]
            peaks["apply in a pipe"].append(_measured(shell, Path(name))[1])
    return [
        Row(
            f"{job}, 10,000,000 rows",
            f"{big:.0f} MB",
            f"{small:.0f} MB at 1,000,000",
            f"{big / small:.2f}x",
            GROWTH,
        )
        for job, (small, big) in peaks.items()
    ]


def accuracy() -> list[Row]:
    """Each task is a CSV file with its first three outputs typed in. The baseline is --guess."""
    rows, everything = [], Counter[str]()
    for path in sorted((PUBLIC_DATA / "strings").glob("*.jsonl")):
        tasks = [*map(json.loads, path.read_text(encoding="utf-8").splitlines())]
        with ProcessPoolExecutor() as pool:
            counts = sum(pool.map(scored, tasks, chunksize=4), Counter[str]())
        everything += counts
        rows.append(_accuracy_row(f"{path.stem}, {len(tasks)} tasks", counts))
    return [*rows, _accuracy_row("all", everything)]


def scored(task: dict) -> Counter[str]:
    import abduce
    from abduce.errors import InputError, NoRuleError

    pairs = [*task["train"], *task["test"]]
    inputs = [
        pair["input"] if isinstance(pair["input"], list) else [pair["input"]] for pair in pairs
    ]
    with tempfile.TemporaryDirectory() as name:
        table, out = Path(name, "table.csv"), Path(name, "out.csv")
        with table.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow([*(f"input {n + 1}" for n in range(len(inputs[0]))), "output"])
            for at, (cells, pair) in enumerate(zip(inputs, pairs, strict=True)):
                writer.writerow([*cells, pair["output"] if at < EXAMPLES else ""])

        def written() -> list[tuple[str, str]]:
            with out.open(newline="", encoding="utf-8") as file:
                made = [row[-1] for row in csv.reader(file)][1:]
            return [(a, b["output"]) for a, b in zip(made, pairs, strict=True)][EXAMPLES:]

        try:
            result = abduce.fill(table, "output", out=out, plan="search")
        except (NoRuleError, InputError):
            return Counter()
        sure = written()
        abduce.apply(result, table, "output", out=out, guess=True)
        guessed = written()
    return Counter(
        rules=1,
        cells=len(sure),
        filled=sum(bool(made) for made, _ in sure),
        right=sum(bool(made) and made == wanted for made, wanted in sure),
        guessed=sum(bool(made) for made, _ in guessed),
        guessed_right=sum(bool(made) and made == wanted for made, wanted in guessed),
    )


def _accuracy_row(name: str, n: Counter[str]) -> Row:
    return Row(
        f"{name}: {n['rules']} with a rule, {n['cells']:,} cells",
        f"{n['right'] / n['filled']:.1%} right, {n['filled'] / n['cells']:.1%} filled",
        f"{n['guessed_right'] / n['guessed']:.1%} right with --guess",
        f"{n['filled'] - n['right']} wrong cells against {n['guessed'] - n['guessed_right']}",
    )


def names(size: int) -> list[str]:
    return [" ".join(pair) for pair in islice(_name_pairs(), size)]


def _name_pairs() -> Iterator[list[str]]:
    """Nearly all are different."""
    chance = random.Random(0)
    syllables = [a + b for a in "bcdfghjklmnprstvwz" for b in "aeiou"] + ["lé", "rö"]
    words = [
        "".join(chance.choices(syllables, k=chance.randint(2, 4))).title() for _ in range(50_000)
    ]
    while True:
        yield chance.choices(words, k=2)


def _write_people(path: Path, size: int, rule: str = "initials") -> None:
    """Five columns, some cells quoted, and nearly every name different."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "name", "city", "joined", "new"])
        for at, (first, last) in enumerate(islice(_name_pairs(), size)):
            joined = f"20{at % 25:02}-{at % 12 + 1:02}-{at % 28 + 1:02}"
            answer = RULES[rule].format(first, last) if at < 4 else ""
            writer.writerow([f"{at:08}", f"{first} {last}", CITIES[at % 7], joined, answer])


def _abduce(*arguments: str) -> list[str]:
    return [sys.executable, "-m", "abduce", *arguments, "--column", "new", "--out", "out.csv"]


def _measured(command: list[str], folder: Path) -> tuple[float, float]:
    """Wall seconds from start to exit, and the peak megabytes of the largest process."""
    began = time.perf_counter()
    process = subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - began, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


if __name__ == "__main__":
    for row in {"": run, "level": level, "columns": columns, "accuracy": accuracy}[
        "".join(sys.argv[1:])
    ]():
        print(" | ".join(row[:4]))
