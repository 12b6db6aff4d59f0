"""A run's figures in the terminal, for `eval` and `report`."""

from typing import Any

from abduce.cache import dollars
from abduce.cli.terminal import counted, print_table, say
from abduce.eval import wording


def show(summary: dict[str, Any], *, in_full: bool) -> None:
    size = f"{counted(summary['tasks'], 'task')}, {counted(summary['inputs'], 'test input')}"
    say(f"{summary['dataset']}: {size} (sha256 {summary['dataset_sha256'][:12]})", "bold")
    for table in [wording.scores(summary), *(wording.breakdowns(summary) if in_full else ())]:
        say()
        print_table(*table)
    say()
    for finding in wording.findings(summary) if in_full else ():
        say(finding)
    now, in_all = summary["spent_usd"], summary["run_spent_usd"]
    parts = [wording.cost(summary), *([f"{dollars(now)} paid now"] if now else [])]
    if round(in_all - now, 6):
        parts.append(f"{dollars(in_all)} paid by this run in all")
    say("; ".join(parts) + ".")
    for caveat in wording.caveats(summary):
        say(caveat, "yellow")
