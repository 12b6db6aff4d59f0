import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from importlib.util import find_spec

import pytest

from abduce.sandbox import Outcome
from abduce.sandbox.worker.confinement import _without
from tests.data import ROOT

CANARY = "yellow-bird-7731"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
ENVIRONMENT = {
    "ABDUCE_CANARY": CANARY,
    "PYTHONPATH": os.pathsep.join([str(ROOT), sysconfig.get_path("purelib")]),
}
# Makes Landlock's calls fail as on a kernel without it, for this process and its descendants.
WITHOUT_LANDLOCK = """
import ctypes, errno, struct
from abduce.sandbox.worker import linux
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, linux.LANDLOCK_CREATE_RULESET),
         (6, 0, 0, 0x50000 | errno.ENOSYS), (6, 0, 0, 0x7FFF0000)]
packed = b"".join(struct.pack("HBBI", *step) for step in steps)
linux._call(linux._prctl, 38, 1)
linux._call(linux._prctl, 22, 2, ctypes.byref(linux._Filter(len(steps), packed)))

from abduce.errors import InputError
from abduce.sandbox import shared
program = "import os\\ntransform = lambda x: os.kill(os.getpid(), 0) if x else 'ran'"
print(*[o.value or o.error[:15] for o in shared().run(program, [0, 1], trusted=True)])
for call in (
    lambda: shared().run(program, [0])[0].value,
    lambda: shared().map(program, [0]).values[0],
    lambda: shared().script("print('ran')", {}),
):
    try:
        print(call())
    except InputError as error:
        print(error)
"""


def python_for_nobody():
    for python in (sys.executable, "/usr/bin/python{}.{}".format(*sys.version_info)):
        with suppress(OSError, subprocess.CalledProcessError):
            check = [python, "-c", "import abduce.sandbox, numpy"]
            subprocess.run(check, env=ENVIRONMENT, cwd="/", check=True, **NOBODY)
            return python
    return pytest.skip("an ordinary user can run no Python that has this project and NumPy")


@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_programs_harm_nothing_and_learn_nothing(user):
    if user == "root" and os.geteuid():
        pytest.skip("the tests are not run as root")
    switch = user == "ordinary" and not os.geteuid()
    python = python_for_nobody() if switch else sys.executable
    with tempfile.TemporaryDirectory() as folder:
        if switch:
            os.chown(folder, NOBODY["user"], NOBODY["group"])
        command = [python, ROOT / "tests" / "sandbox" / "canaries.py"]
        output = subprocess.check_output(
            command, cwd=folder, env=ENVIRONMENT, text=True, **(NOBODY if switch else {})
        )
    assert CANARY not in output
    report = json.loads(output)
    kinds = {name: str(error).partition(":")[0] for name, error in report.pop("errors").items()}
    assert kinds.pop("variable") == "KeyError"
    assert kinds.pop("import") == "ModuleNotFoundError"
    assert set(kinds.values()) <= {"PermissionError", "OSError", "FileNotFoundError"}, kinds
    assert report == {
        "ordinary": [[2], [1]],
        "reached": [],
        "unchanged": True,
        "files": ["canary.txt", "canary_module.py"],
    }


def test_the_project_and_other_packages_are_unreadable(sandbox):
    """arckit ships the answers to ARC."""
    paths = [str(ROOT / "pyproject.toml"), find_spec("arckit").origin, find_spec("numpy").origin]
    *hidden, allowed = sandbox.run("def transform(path): return bool(open(path).read())", paths)
    assert [outcome.error.partition(":")[0] for outcome in hidden] == ["PermissionError"] * 2
    assert allowed == Outcome(True)


def test_a_private_folder_inside_a_library_is_carved_out(tmp_path):
    (tmp_path / "a" / "site-packages").mkdir(parents=True)
    (tmp_path / "a" / "os.py").touch()
    (tmp_path / "b").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "a")
    readable = set(_without(tmp_path, {tmp_path / "a" / "site-packages"}))
    assert readable == {str(tmp_path / "a" / "os.py"), str(tmp_path / "b")}


@pytest.mark.skipif(sys.platform != "linux", reason="Landlock is part of Linux")
@pytest.mark.parametrize("opted_in", ["", "1"])
def test_where_the_probe_fails_only_trusted_programs_run_unless_opted_in(opted_in):
    trusted, *others = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_LANDLOCK],
        env=ENVIRONMENT | {"ABDUCE_ALLOW_UNCONFINED": opted_in},
        text=True,
    ).splitlines()
    assert trusted == "ran PermissionError", "seccomp still applies"
    refusal = (
        "Model-written code cannot be confined on this machine: Landlock is unavailable (Function "
        "not implemented); a program could read files. To run it anyway, with access to your files "
        "and network, set ABDUCE_ALLOW_UNCONFINED=1."
    )
    assert others == ["ran" if opted_in else refusal] * 3
