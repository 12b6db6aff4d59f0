"""abduce score"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from abduce.cli import options
from abduce.cli.terminal import counted, print_json, print_table, say

_CAVEATS = {
    "missing": "Tasks that the submission lacks, scored zero",
    "unknown": "Submitted tasks left out because the data set lacks them",
    "invalid": "Attempts that are no valid answer, scored wrong",
}


def score(
    submission: Annotated[
        Path, Argument(metavar="SUBMISSION", help="Kaggle's submission.json, from any tool.")
    ],
    dataset: Annotated[
        str, Argument(metavar="DATASET", help="The tasks with their answers, as eval takes them.")
    ],
    ids: Annotated[
        str | None, Option(help="Score only these tasks: ids between commas, or a file of ids.")
    ] = None,
    kind: options.Kind = None,
    as_json: options.Json = False,
) -> None:
    """Give a Kaggle submission its official score."""
    from abduce.eval import wording
    from abduce.eval.submission import score_submission

    summary = score_submission(submission, dataset, ids=ids, kind=kind)
    if as_json:
        print_json(summary)
        return
    size = f"{counted(summary['tasks'], 'task')}, {counted(summary['inputs'], 'test input')}"
    say(f"{summary['dataset']}: {size} (sha256 {summary['dataset_sha256'][:12]})\n", "bold")
    rows = [
        [wording.MEASURES[key], wording.percent(summary[key]), wording.span(interval)]
        for key, interval in summary["intervals"].items()
    ]
    print_table(["Measure", "Share", "95% interval"], rows)
    for key, caveat in _CAVEATS.items():
        if found := summary[key]:
            say(f"{caveat}: {len(found):,} (first: {found[0]}).", "yellow")
    if summary["unscored"]:
        say(f"Tasks left out because they have no test answers: {summary['unscored']:,}.", "yellow")
