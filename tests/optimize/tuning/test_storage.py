import shutil
import socket
from pathlib import Path

import optuna
import pytest

import abduce
from abduce.errors import AbduceError, InputError
from abduce.optimize.tuning.storage import opened
from tests.optimize.tuning.world import write_recording, write_tasks

SAMPLE = Path(__file__).with_name("study-v1.log")


def test_a_storage_of_format_1_takes_new_studies_and_keeps_its_own(tmp_path):
    journal = shutil.copy(SAMPLE, tmp_path)
    recording = write_recording(tmp_path, 8, {"m": (0.5, 0.1, 2)})
    options = {"replay": recording, "storage": journal, "trials": 2}
    assert abduce.tune(write_tasks(tmp_path, 8), cost_per_task=1, **options).trials == 2
    with opened(journal) as storage:
        old, new = optuna.get_all_study_summaries(storage)
    assert old.best_trial.user_attrs["entrant"]["scores"] == [1, 0]
    assert (new.user_attrs, len(new.directions)) == ({"format": 2}, 2)


def test_a_file_that_is_no_journal_is_left_alone(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not an Optuna journal"), opened(notes):
        pass
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/db",
        "postgresql://me@127.0.0.1:{port}/db?password=hunter2",
        "postgresql://me:a@hunter2@127.0.0.1:{port}/db",
        "postgresql://me:hunter2/db",
        "nosuch://me:hunter2@127.0.0.1:{port}/db",
        "postgresql:/me:hunter2@127.0.0.1:{port}/db",
    ],
)
def test_no_error_or_file_name_holds_a_database_password(url, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        location = url.format(port=closed.getsockname()[1])
        with pytest.raises(AbduceError) as failure, opened(location):
            pass
    assert "hunter2" not in str(failure.value)
    assert not list(tmp_path.iterdir())
