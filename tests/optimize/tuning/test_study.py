import shutil
import socket
from pathlib import Path

import pytest

from abduce.errors import AbduceError, InputError
from abduce.optimize.tuning.live import stored_entrants
from abduce.optimize.tuning.study import Study, opened

SAMPLE = Path(__file__).with_name("study-v1.log")


def test_a_stored_study_of_format_1_opens(tmp_path):
    with opened(shutil.copy(SAMPLE, tmp_path)) as storage:
        [entrant] = stored_entrants(Study(storage, "sample").finished())
    assert entrant.plan.sources[0].channel == "text"
    assert entrant.scores == [1, 0]


def test_a_newer_format_is_refused(tmp_path):
    newer = tmp_path / "newer.log"
    newer.write_text(SAMPLE.read_text().replace('"format":1', '"format":2'))
    with pytest.raises(InputError, match="format 2: upgrade"), opened(newer) as storage:
        Study(storage, "sample")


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
