import json
from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.sandbox import Sandbox, allow_libraries, allowed_libraries, shared
from abduce.sandbox.libraries import VARIABLE, package_paths

PARSE = """from dateutil import parser

def transform(text):
    return parser.parse(text).strftime("%j")
"""


@pytest.fixture(autouse=True)
def nothing_allowed(monkeypatch):
    monkeypatch.setenv(VARIABLE, "")


def test_a_library_comes_with_what_it_requires_and_nothing_else():
    before = shared()
    allow_libraries("python-dateutil", "jinja2")
    assert allowed_libraries() == ("dateutil", "jinja2")
    assert shared().run(PARSE, ["1 Feb 2020"])[0].value == "032"
    assert "ModuleNotFoundError" in before.run(PARSE, ["1 Feb 2020"])[0].error
    assert shared().key != before.key
    beside = str(Path(pytest.__file__))
    assert "PermissionError" in shared().script(f"open({beside!r})", {})
    assert "ModuleNotFoundError" in shared().script("import pytest", {})
    needed = "import markupsafe, importlib.metadata as m; bool(m.version('MarkupSafe'))"
    assert shared().script(needed, {}) == "True"


def test_a_library_that_is_not_installed_is_refused():
    with pytest.raises(InputError, match="no_such_library"):
        allow_libraries("dateutil", "no_such_library")
    assert allowed_libraries() == ()


def test_the_working_folder_supplies_no_library_and_no_requirement(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    Path("lying_here.py").touch()
    Path("markupsafe.py").touch()
    (info := Path("markupsafe-9.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: markupsafe\nVersion: 9\nRequires-Dist: arckit\n")
    (info / "RECORD").write_text("markupsafe.py,,\n")
    with pytest.raises(InputError):
        Sandbox(libraries=["lying_here"])
    paths = json.dumps(package_paths(("markupsafe",)))
    assert "markupsafe" in paths
    assert "arckit" not in paths
    assert str(tmp_path) not in paths
