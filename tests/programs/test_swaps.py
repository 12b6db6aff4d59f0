import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import abduce
from abduce.cli import app
from abduce.errors import InputError
from abduce.models import Config
from abduce.programs import Artifact
from tests.optimize.tuning.world import task, write_tasks
from tests.scripted import answer

TUNED = Path(__file__).with_name("program-v2.json")
PRICES = {"small": 0.1, "large": 1.0, "huge": 10.0}


@pytest.fixture
def server(serve):
    return serve(lambda request: answer(request.number))


@pytest.fixture
def config(server):
    def make(**names):
        prices = {name: PRICES[model] for name, model in names.items()}
        models = {
            name: server.settings(
                model=f"hosted_vllm/{names[name]}", price={"input": usd, "output": 4 * usd}
            )
            for name, usd in prices.items()
        }
        return Config.model_validate({"models": models})

    return make


def asked(server, plan, **options):
    abduce.solve([(1, 2)], [5], plan=plan, **options)
    return [request.body["model"] for request in server.requests]


def test_the_models_that_it_was_fitted_with_need_no_word(server, config, caplog):
    models = asked(server, TUNED, config=config(large="large", small="small"))
    assert (models, caplog.text) == (["small", "small", "large"], "")


def test_a_missing_model_among_several_buys_nothing_and_shows_the_option(server, config):
    with pytest.raises(InputError, match="--use small=mini --use large=NEW"):
        asked(server, TUNED, config=config(top="huge", mini="small"))
    assert not server.requests


def test_use_moves_each_part_and_states_the_cost_once(server, config, caplog):
    swap = {"config": config(top="huge", mini="small"), "use": {"small": "mini", "large": "top"}}
    solver = abduce.load(TUNED, **swap)
    assert "$0.0055 a task in place of $0.001 (5.5x)" in caplog.text
    assert asked(server, solver, config=swap["config"]) == ["small", "small", "huge"]
    assert len(caplog.records) == 1
    assert Artifact.of(solver).models["top"].price.input == 10


@pytest.mark.parametrize("model", [None, "top"])
def test_one_model_takes_everything_after_a_word_on_the_cost(server, config, caplog, model):
    others = {"small": "small"} if model else {}
    assert asked(server, TUNED, config=config(top="huge", **others), model=model) == ["huge"] * 3
    assert "(55x)" in caplog.text


def test_a_name_that_now_means_another_model_is_noticed(config, caplog):
    abduce.load(TUNED, config=config(small="large", large="large"))
    assert "'small' ('hosted_vllm/small'" in caplog.text and "(5.5x)" in caplog.text


def test_a_program_that_names_no_model_follows_the_config_or_use(server, config, caplog):
    Artifact.of(abduce.load("direct", config=config(a="small"))).write(saved := Path("p.json"))
    abduce.load(saved, config=config(b="large", c="huge"))
    assert "about 10x the cost" in caplog.text
    options = {"config": config(b="large", c="huge"), "use": {"a": "c"}}
    assert asked(server, saved, **options) == ["huge"] * 2
    assert "about 100x the cost" in caplog.text


def test_a_version_1_program_is_held_to_its_names_too(config, caplog):
    old = TUNED.with_name("program-v1.json")
    with pytest.raises(InputError, match="--use"):
        abduce.load(old, config=config(a="small", b="large"))
    abduce.load(old, config=config(a="small"))
    assert "change in cost is unknown" in caplog.text


def test_a_name_that_the_program_lacks_is_refused(config):
    with pytest.raises(InputError, match="no model 'smal': its models are 'small', 'large'"):
        abduce.load(TUNED, config=config(small="small", large="large"), use={"smal": "large"})


@pytest.mark.parametrize(
    "command",
    [
        "solve task.json",
        "eval tasks.jsonl",
        "fill table.csv --column out",
        "compile tasks.jsonl --out new.json",
        "tune tasks.jsonl --out new.json --cost-per-task 1",
    ],
)
def test_every_command_that_takes_a_program_takes_use(server, tmp_path, caplog, command):
    write_tasks(tmp_path, 12)
    Path("task.json").write_text(json.dumps(task(0)))
    Path("table.csv").write_text("in,out\nab,AB\ncd,CD\nef,\n")
    Path("abduce.toml").write_text(server.toml("a") + server.toml("b"))
    arguments = [*command.split(), "--plan", str(TUNED), "--dry-run", "--use", "small=a"]
    assert "--use large=NEW" in str(CliRunner().invoke(app, arguments).exception)
    assert CliRunner().invoke(app, [*arguments, "--use", "large=b"]).exit_code == 0
    assert caplog.text.count("Expect a cost") == 1
