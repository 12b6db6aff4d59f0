import io
import re
import shlex
from pathlib import Path

import pytest

from abduce.cache import Ledger, cache_dir, open_store
from abduce.models.budget import Budget, Reservation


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


@pytest.mark.parametrize("run", [[], ["my run"]])
def test_release_frees_unconfirmed_spend_and_nothing_else(cli, run):
    budget = Budget(1, "job", Path(*run, "ledger") if run else None)
    for usd, paid in ((0.25, 0.25), (0.5, None)):
        budget.settle(budget.reserve(lambda usd=usd: Reservation(usd)), paid)
    budget.reserve(lambda: Reservation(0.125))
    command = re.search(r"`abduce (.*)`", str(budget.shortfall(0.5)))[1]
    assert "Released $0.50" in cli(*shlex.split(command), "--yes").stdout
    assert budget.balance() == (0.25, 0, 0.125)
    assert "Nothing" in cli("cache", "release", *run).stdout
    assert cli("cache", "release", "no-such-run").returncode == 2
