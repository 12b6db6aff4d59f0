"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from abduce.errors import InputError


def _allow(libraries: list[str] | None) -> None:
    if libraries:
        from abduce.sandbox import allow_libraries

        allow_libraries(*libraries)


def swaps(use: list[str] | None) -> dict[str, str]:
    """The values of --use, as `use=` takes them."""
    pairs: dict[str, str] = {}
    for item in use or ():
        old, _, new = (part.strip() for part in item.rpartition("="))
        if not (old and new):
            raise InputError(f"--use takes OLD=NEW, two names of models, not {item!r}")
        if pairs.setdefault(old, new) != new:
            raise InputError(f"--use gives {old!r} two models: keep one")
    return pairs


Allow = Annotated[
    list[str] | None,
    Option(
        "--allow",
        metavar="LIBRARY",
        callback=_allow,
        help="Let programs import this installed library. May be repeated.",
    ),
]
Plan = Annotated[
    str | None,
    Option(
        "--plan", help="A preset (see `abduce plans`), a plan file, or a compiled PROGRAM.json."
    ),
]
Use = Annotated[
    list[str] | None,
    Option(
        "--use",
        metavar="OLD=NEW",
        help="Put a model of the config in the place of one that --plan names. May be repeated.",
    ),
]
Model = Annotated[
    str | None,
    Option("--model", help="A name in the config, or PROVIDER/MODEL. It takes every role."),
]
Config = Annotated[
    Path | None, Option("--config", help="The models' config.  [default: ./abduce.toml]")
]
Budget = Annotated[
    float | None,
    Option(
        "--budget", metavar="USD", min=0, help="A hard cap on spend, across reruns of this job."
    ),
]
MaxTokens = Annotated[
    int | None,
    Option(
        "--max-tokens",
        min=1,
        help="The limit on one reply, thinking included.  [default: by model and kind of task]",
    ),
]
Effort = Annotated[
    str | None,
    Option(
        "--effort", help="How hard models think: off, minimal, low, medium, high, xhigh or max."
    ),
]
Batch = Annotated[
    bool,
    Option("--batch", help="Pay half, by the provider's batch API. Each stage may take a day."),
]
DryRun = Annotated[bool, Option("--dry-run", help="Show the most it can cost, and call nothing.")]
Offline = Annotated[bool, Option("--offline", help="Use cached replies only.")]
Seed = Annotated[int, Option("--seed", help="Seeds shuffles, splits and samples of tasks.")]
Kind = Annotated[
    str | None, Option("--kind", help="grid, text or value.  [default: inferred from the examples]")
]
Metric = Annotated[
    str | None,
    Option(
        "--metric",
        help="What counts as right: exact, or any of ignore-case, ignore-spaces and tolerance=0.01 "
        "(or =1%) between commas, or another package's.  [default: exact]",
    ),
]
Attempts = Annotated[
    int, Option("--attempts", min=1, max=2, help="Score the first attempt, or the better of two.")
]
Context = Annotated[
    str | None,
    Option("--context", metavar="TEXT", help="What the data is and what is wanted, for the model."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object; progress goes to stderr.")]
Picks = Annotated[
    Path | None, Option("--picks", help="A JSON file of picked hypotheses, for human-selected.")
]
Export = Annotated[
    Path | None, Option("--export", metavar="RULE.py", help="Save the rule as a Python file.")
]
