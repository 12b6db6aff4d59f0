import subprocess
import sys

import pytest

from abduce.cache.locks import Locks

HOLD = """
import pathlib, sys
from abduce.cache.locks import Locks
print(Locks(pathlib.Path("locks")).try_acquire("name"), flush=True)
sys.stdin.read()
"""


def test_a_lock_binds_other_processes_until_its_holder_is_killed(tmp_path):
    locks = Locks(tmp_path / "locks")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD], **pipes) as child:
        assert child.stdout.readline() == b"True\n"
        assert locks.is_held("name") and not locks.is_held("another")
        child.kill()
    assert locks.try_acquire("name")


def test_a_wait_can_be_given_up_and_leaves_the_lock_with_its_holder(tmp_path):
    def give_up():
        raise TimeoutError

    locks = Locks(tmp_path / "locks")
    with locks.holding("name"):
        with pytest.raises(TimeoutError), locks.holding("name", give_up):
            pass
        assert locks.is_held("name")
    assert not locks.is_held("name")
