from pathlib import Path

import pytest

from tests.scripted import Reply


def test_with_no_config_it_says_how_to_add_a_model(cli):
    assert "abduce.toml" in cli("models").stdout
    assert cli("models", "--json").json == {"models": []}
    assert cli("models", "check").returncode == 2


def test_the_list_shows_roles_prices_and_keys_without_a_call(cli, serve):
    server = serve("Hello")
    tables = server.toml("cheap") + server.toml("strong", api_key_env="NOT_SET")
    Path("abduce.toml").write_text(tables + '[roles]\njudge = "strong"')
    assert cli("models", "--json").json["models"][1]["key"] == "needs trust"
    cli("trust")
    cheap, strong = cli("models", "--json").json["models"]
    assert (cheap["price"], cheap["key"]) == ({"input": 1, "output": 4}, "none needed")
    assert (strong["roles"], strong["key"]) == (["judge"], "missing")
    assert "missing" in cli("models").stdout
    assert not server.requests


def test_a_check_tries_every_model_afresh_whatever_the_others_do(cli, serve):
    bad, good = serve(Reply("No \x1b[31mentry", status=401)), serve("Hello")
    Path("abduce.toml").write_text(bad.toml("bad") + good.toml("good"))
    shown, data = cli("models", "check"), cli("models", "check", "--json")
    assert shown.returncode == data.returncode == 3
    assert "rejected the API key" in shown.stdout and "\x1b[31mentry" not in shown.stdout
    assert [row["ok"] for row in data.json["models"]] == [False, True]
    assert len(good.requests) == 2


@pytest.mark.parametrize("words", [["--model", "b", "check"], ["check", "--model", "b"]])
def test_a_check_can_be_of_one_model(cli, serve, words):
    a, b = serve("Hello"), serve("Hello")
    Path("abduce.toml").write_text(a.toml("a") + b.toml("b"))
    assert cli("models", *words).returncode == 0
    assert (len(a.requests), len(b.requests)) == (0, 1)


def test_one_budget_covers_the_whole_check(cli, serve):
    server = serve(Reply("Hello", usage={"prompt_tokens": 9, "completion_tokens": 1000}))
    Path("abduce.toml").write_text(server.toml("a") + server.toml("b", temperature=1))
    run = cli("models", "check", "--budget", "0.006")
    assert (run.returncode, len(server.requests)) == (3, 1)
    assert "would fit it" in run.stdout


def test_the_list_shows_what_is_sent_for_each_kind(cli):
    shown = cli("models", "--model", "anthropic/claude-sonnet-5-5", "--effort", "off").stdout
    assert "at https://api.anthropic.com/v1" in shown
    assert 'text: {"max_tokens": 4000, "thinking": {"type": "between_tools"}}' in shown
    assert cli("models", "--effort", "lots").returncode == 2
