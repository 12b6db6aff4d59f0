"""abduce report"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from abduce.cli import options
from abduce.cli.terminal import counted, print_json, print_table, say
from abduce.errors import InputError


def report(
    folders: Annotated[
        list[Path],
        Argument(
            metavar="RUN...",
            help="Run folders. Shards are merged; other runs are compared with the first.",
        ),
    ],
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write one self-contained page.")
    ] = None,
    submission: Annotated[
        Path | None, Option(metavar="FILE", help="Write Kaggle's submission.json.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Summarize runs, compare them, and write a page or a submission."""
    from abduce.cli import figures
    from abduce.eval import curves, gaps, wording
    from abduce.eval.folder import RunFolder
    from abduce.eval.runs import compare, read_runs
    from abduce.tasks.writing import write_atomically

    runs = read_runs(folders)
    for target in filter(None, (html, submission)):
        if any(RunFolder(folder).owns(target) for folder in folders):
            raise InputError(f"{target} is part of a run: write to another file")
    if submission and runs[1:]:
        raise InputError(f"a submission comes from one run, and these folders hold {len(runs)}")
    summaries = [run.summary for run in runs]
    comparisons = [compare(run, runs[0]) for run in runs[1:]]
    # They take a pass over every candidate, and runs side by side in a terminal do not show them.
    has_curves = as_json or html or not comparisons
    sample_curves = [curves.curves(run) if has_curves else [] for run in runs]
    if as_json:
        summaries = [
            run.summary | {"by_samples": found, "unrecorded_inputs": gaps.unrecorded_inputs(run)}
            for run, found in zip(runs, sample_curves, strict=True)
        ]
        print_json(
            {**({} if runs[1:] else summaries[0]), "runs": summaries, "comparisons": comparisons}
        )
    elif not comparisons:
        figures.show(summaries[0], in_full=True)
        for caveat in gaps.caveats(runs[0]):
            say(caveat, "yellow")
        if sample_curves[0]:
            say("\nAccuracy against the number of samples", "bold")
            say(curves.EXPLANATION)
        for curve in sample_curves[0]:
            say(f"\n{curves.title(curve)}")
            print_table(*curves.table(curve))
    else:
        print_table(*wording.side_by_side(summaries))
        for run in runs:
            for caveat in (*wording.caveats(run.summary), *gaps.caveats(run)):
                say(f"{run.name}: {caveat}", "yellow")
        for comparison in comparisons:
            say(f"\n{wording.verdict(comparison)}")
    if html:
        from abduce.eval.page import write_page

        write_page(html, runs, comparisons, sample_curves)
        say(f"Wrote {html}.", stderr=True)
    if submission:
        write_atomically(submission, json.dumps(runs[0].submission()))
        say(f"Wrote {submission}.", stderr=True)
        if unfinished := summaries[0]["unfinished"]:
            tasks = counted(unfinished, "unfinished task")
            say(
                f"It has {tasks}, with placeholders where no attempt was made.",
                "yellow",
                stderr=True,
            )
