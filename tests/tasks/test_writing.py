import os
from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.tasks.writing import export_rule, replacing, write_atomically


def test_a_write_that_fails_leaves_the_old_file_and_no_draft():
    write_atomically(Path("out.txt"), "old")
    with pytest.raises(RuntimeError), replacing(Path("out.txt")) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def mode(name):
    return Path(name).stat().st_mode & 0o777


def made(name, permissions, text="old"):
    Path(name).write_text(text)
    Path(name).chmod(permissions)
    return Path(name)


@pytest.mark.skipif(os.geteuid(), reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner_group_and_mode():
    os.chown(path := made("a.txt", 0o664), 1234, 5678)
    write_atomically(path, "new")
    status = path.stat()
    assert (status.st_uid, status.st_gid, mode(path)) == (1234, 5678, 0o664)


def test_another_users_file_is_written_into_so_that_it_stays_theirs(monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    before = (path := made("a.txt", 0o666, "a longer text")).stat()
    monkeypatch.setattr(os, "fchown", refuse)
    write_atomically(path, "new")
    assert (path.read_text(), path.stat().st_ino, mode(path)) == ("new", before.st_ino, 0o666)
    assert [*Path().iterdir()] == [path]


@pytest.mark.parametrize(("source", "copy"), [(0o600, 0o600), (0o440, 0o640), (0o444, 0o644)])
@pytest.mark.parametrize("exists", [False, True])
def test_a_copy_is_closed_to_those_who_cannot_read_its_source(source, copy, exists):
    if exists:
        made("copy.txt", 0o644)
    mask = os.umask(0o022)
    write_atomically(Path("copy.txt"), "new", made_from=made("source.txt", source))
    os.umask(mask)
    assert mode("copy.txt") == copy


def test_a_read_only_file_is_refused():
    with pytest.raises(InputError, match="read-only"):
        write_atomically(made("a.txt", 0o444), "new")
    assert Path("a.txt").read_text() == "old"


@pytest.mark.parametrize(("name", "cause"), [("r.sql", "end in .py"), ("own.py", "not a rule")])
def test_an_export_replaces_nothing_but_an_export(name, cause):
    with pytest.raises(InputError, match=cause):
        export_rule(made(name, 0o644), "# Found by abduce")
    assert Path(name).read_text() == "old"
    export_rule(made("rule.py", 0o644, "# Found by abduce, with a model"), "new")
    assert Path("rule.py").read_text() == "new"
