import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import diskcache
import pytest

from abduce.cache import Store, digest, open_store
from abduce.errors import StorageError

COUNT = """
import pathlib, sys
from abduce.cache import open_store
for _ in range(100):
    open_store(pathlib.Path(sys.argv[1])).update("count", lambda count: (count or 0) + 1)
"""
READ_ONLY = """
import os, pathlib
from abduce.cache import Store
from abduce.errors import StorageError
import fcntl, encodings.utf_8, pkgutil, concurrent.futures.thread
if os.getuid() == 0:
    os.setuid(65534)  # permissions do not bind root
try:
    Store(pathlib.Path()).put("key", 1)
except StorageError as error:
    print(error)
"""


def test_a_digest_is_the_same_in_every_release():
    assert digest({"b": 1, "a": "é"}, None) == digest({"a": "é", "b": 1}, None)
    assert digest("x", 1)[:16] == "38e37cb98808b9cc"


def test_updates_from_threads_and_processes_on_a_new_store_are_all_kept(tmp_path):
    children = [subprocess.Popen([sys.executable, "-c", COUNT, tmp_path]) for _ in range(3)]
    store = open_store(tmp_path)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda _: store.update("count", lambda count: (count or 0) + 1), range(100)))
    assert [child.wait(60) for child in children] == [0, 0, 0]
    assert store.get("count") == 400


def test_clearing_leaves_an_empty_store_of_the_same_format(tmp_path):
    store = open_store(tmp_path)
    store.put("key", {"text": "é\ud800"})
    assert (store.get("key"), store.size()[0]) == ({"text": "é\ud800"}, 1)
    store.clear()
    assert (store.get("key"), store.size()[0], store.get("format")) == (None, 0, 1)


def test_a_newer_format_is_refused(tmp_path):
    Store(tmp_path).put("format", 2)
    with pytest.raises(StorageError, match="format 2: upgrade abduce"):
        Store(tmp_path).get("key")


def test_a_damaged_file_is_reported_and_left_alone(tmp_path):
    (tmp_path / "cache.db").write_bytes(damage := os.urandom(5000))
    with pytest.raises(StorageError, match="is damaged"):
        open_store(tmp_path).put("key", 1)
    assert (tmp_path / "cache.db").read_bytes() == damage


def test_a_damaged_entry_spoils_no_other(tmp_path):
    store = open_store(tmp_path)
    store.put("good", 1)
    store.put("bad", 2)
    with closing(sqlite3.connect(tmp_path / "cache.db")) as connection, connection:
        connection.execute("UPDATE Cache SET value = x'00ff' WHERE key = 'bad'")
    with pytest.raises(StorageError, match="is damaged"):
        store.get("bad")
    assert store.get("good") == 1


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_a_pickle_in_a_copied_cache_is_never_loaded(tmp_path):
    with diskcache.Cache(tmp_path) as foreign:
        foreign["key"] = MakesAFolder()
    with pytest.raises(StorageError, match="is damaged"):
        open_store(tmp_path).get("key")
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize("writable", [[], [".", "locks"]])
def test_a_read_only_store_gives_one_clear_error(tmp_path_factory, writable):
    folder = tmp_path_factory.mktemp("store")
    subprocess.run([sys.executable, "-c", COUNT, folder], check=True)
    for path in [*folder.iterdir(), folder]:
        path.chmod(0o555)
    for name in writable:
        (folder / name).chmod(0o777)
    command = [sys.executable, "-c", READ_ONLY]
    said = subprocess.check_output(command, cwd=folder, text=True, timeout=30)
    assert "cannot write" in said and "ABDUCE_CACHE_DIR" in said


def test_the_cache_is_private_to_its_owner(tmp_path):
    open_store(tmp_path / "replies").put("key", 1)
    assert (tmp_path / "replies").stat().st_mode & 0o077 == 0
