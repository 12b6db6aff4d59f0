"""What a replay's recording lacks, and its figures would hide."""

from collections.abc import Iterator

from abduce.eval.runs import Run


def unrecorded_inputs(run: Run) -> dict[str, int]:
    """For each partly recorded task, how many of its test inputs are in no figure."""
    if not run.manifest.replay_sha256:
        return {}
    counts = {id: len(run.dataset[id].task.test) - run.scores[id].inputs for id in run.dataset.ids}
    return {id: count for id, count in counts.items() if count}


def caveats(run: Run) -> Iterator[str]:
    if left_out := unrecorded_inputs(run):
        yield (
            f"Tasks that are only partly recorded: {len(left_out):,}. Each is scored on its "
            f"recorded test inputs alone; inputs left out: {sum(left_out.values()):,}."
        )
