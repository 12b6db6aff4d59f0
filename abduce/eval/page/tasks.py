"""The page's matrix: a row for each task, with what the filters and the sources' columns need."""

from typing import Any

from abduce.cache import dollars
from abduce.eval.gaps import unrecorded_inputs
from abduce.eval.outcome import TaskOutcome
from abduce.eval.runs import Run
from abduce.eval.wording import source_name
from abduce.signatures.wording import clipped


def matrix(run: Run) -> dict[str, Any]:
    rows = {outcome.score.id: _row(outcome) for outcome, _ in run.outcomes()}
    sources = sorted({name for row in rows.values() for name in row["sources"]})
    unrecorded = unrecorded_inputs(run)
    for id, row in rows.items():
        row["sources"] = [row["sources"].get(name) for name in sources]
        row["unrecorded"] = unrecorded.get(id, 0)
        # Two runs can disagree only about the same task, on the same test inputs.
        row["question"] = f"{id} {run.dataset.entries[id].sha256[:12]} {run.inputs[id]}"
    return {"name": run.name, "sources": sources, "tasks": [rows[id] for id in run.dataset.ids]}


def _row(outcome: TaskOutcome) -> dict[str, Any]:
    score = outcome.score
    if not score.finished:
        state = "unfinished"
    elif not score.has_answers:
        state = "unscored"
    else:
        state = {0.0: "missed", 1.0: "solved"}.get(score.score, "partly")
    solved = round(score.score * score.inputs, 9)
    return {
        "id": score.id,
        "state": state,
        "solved": round(solved, 2),
        "inputs": score.inputs,
        "overlooked": round(score.oracle, 9) > solved,
        "judged": any(answered.verdicts for answered in outcome.inputs),
        "misled": any(
            wrong
            for item in outcome.inputs
            for _, wrong in item.claims.values()
            if score.has_answers
        ),
        "cost": dollars(score.cost_usd),
        "rule": clipped(outcome.rule or "", 300),
        "sources": {source_name(*item[:2]): [item.right, item.tries] for item in outcome.sources},
    }
