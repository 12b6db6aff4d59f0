import io

import pytest

from abduce.cache import Ledger, cache_dir, open_store


@pytest.fixture
def counts(cli):
    for name in ("replies", "runs"):
        open_store(cache_dir() / name).put("key", "value")
    Ledger("job").settle(0, 1)
    stores = ("replies", "runs", "ledger")
    return lambda: [cli("cache", "--json").json[name]["entries"] for name in stores]


def test_looking_creates_nothing(cli):
    assert str(cache_dir()) in cli("cache").stdout
    assert not list(cache_dir().iterdir())


def test_replies_are_not_deleted_without_a_yes(cli, counts, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert cli("cache", "clear").returncode != 0
    assert counts() == [1, 1, 1]
    assert cli("cache", "clear", "--runs").returncode == 0
    assert counts() == [1, 0, 1]
    assert cli("cache", "clear", "--yes").returncode == 0
    assert counts() == [0, 0, 0]


def test_studies_go_with_the_replies_that_they_measured(cli):
    (cache_dir() / "studies").mkdir()
    (cache_dir() / "studies" / "job.log").touch()
    cli("cache", "clear", "--runs")
    assert (cache_dir() / "studies" / "job.log").exists()
    cli("cache", "clear", "--yes")
    assert not (cache_dir() / "studies").exists()


def test_a_damaged_store_is_named_with_no_traceback(cli):
    (cache_dir() / "replies").mkdir()
    (cache_dir() / "replies" / "cache.db").write_text("not a database" * 100)
    run = cli("cache")
    assert run.returncode == 2 and "replies is damaged" in run.stderr
