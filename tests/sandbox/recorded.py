"""GPT-4's programs from the Hypothesis Search paper, with their ARC tasks."""

import gzip
import json

from tests.data import PUBLIC_DATA


def recorded_programs():
    """Each record, with its task's training and test pairs."""
    import arckit

    training, _ = arckit.load_data("arcagi")
    with gzip.open(PUBLIC_DATA / "recordings" / "gpt4-programs.jsonl.gz", "rt") as lines:
        for record in map(json.loads, lines):
            task = training[record["task"]]
            yield (
                record,
                *(
                    [(given.tolist(), wanted.tolist()) for given, wanted in pairs]
                    for pairs in (task.train, task.test)
                ),
            )
