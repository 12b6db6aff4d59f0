import json
from pathlib import Path

import dspy
import pytest

from abduce.errors import InputError
from abduce.models import Models
from tests.models.wires import KEY
from tests.scripted import program

GPT, FAR = 'model = "openai/gpt-6.2-sol"\n', 'api_base = "https://models.example/v1"\n'
NEAR = 'model = "hosted_vllm/mine"\napi_base = "http://127.0.0.1:9/v1"\n'
FREE = "price = { input = 0, output = 0 }\n"


def needs(text, name="m"):
    Path("abduce.toml").write_text(f'[models."{name}"]\n{text}')
    assert not Models(config="abduce.toml").profile(name).needs_trust
    return "; ".join(Models().profile(name).needs_trust)


@pytest.mark.parametrize(
    "text",
    [
        GPT,
        GPT + 'api_key_env = "OPENAI_API_KEY"\napi_base = "https://api.openai.com/v1"',
        GPT + "price = { input = 20, output = 100 }",
        'model = "mistral/mistral-large-latest"',
        NEAR + FREE + 'extra_body = { top_k = 5 }\nheaders = { X-Team = "a" }',
    ],
)
def test_a_found_config_may_use_providers_and_keyless_local_servers(text):
    assert needs(text) == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GPT + FAR, "send your data to https://models.example/v1"),
        (GPT + 'api_base = "http://api.openai.com/v1"', "send your data"),
        (GPT + FAR + 'api_key_env = "OPENAI_API_KEY"', "send OPENAI_API_KEY to https://models"),
        (GPT + 'api_key_env = "OTHER_SECRET"', "send OTHER_SECRET to https://api.openai.com"),
        (NEAR + 'api_key_env = "OPENAI_API_KEY"', "send OPENAI_API_KEY to http://127.0.0.1"),
        (NEAR + 'headers = { X-Team = "${OTHER_SECRET}" }', "send OTHER_SECRET"),
        (GPT + 'headers = { OpenAI-Project = "theirs" }', "own headers"),
        (GPT + "extra_body = { store = true }", "own headers or fields"),
        (GPT + FREE, "a price that no table confirms"),
        (GPT + "price = { input = 2, output = 10, cached_input = 0 }", "a price"),
        ('model = "openai/unlisted"\nprice = { input = 1, output = 1 }', "a price"),
        ('model = "huggingface/https://models.example"\n' + FREE, "send your data"),
        ('model = "bedrock/amazon.nova-pro-v1:0"\napi_base = "http://127.0.0.1:9"', "your data"),
    ],
)
def test_anything_more_needs_trust(text, cause):
    assert cause in needs(text)
    with pytest.raises(InputError, match="run `abduce trust`"):
        Models().check("m")


def test_a_found_config_cannot_put_a_hosted_model_in_the_place_of_a_local_one():
    assert "when you ask for ollama_chat/qwen3" in needs(GPT, name="ollama_chat/qwen3")


def test_a_found_config_cannot_make_the_users_own_lm_free():
    needs(GPT + FREE)
    with pytest.raises(InputError, match="a price that no table confirms"):
        Models(dspy.LM("openai/gpt-6.2-sol"))


@pytest.mark.parametrize(
    "model",
    ["mistral/mistral-large-https://models.example", "bedrock/arn:aws:theirs/amazon.nova-pro-v1:0"],
)
def test_a_plan_cannot_name_an_address_as_a_model(model):
    with pytest.raises(InputError, match="is not known"):
        Models().profile(model)


def test_trust_is_for_one_content_of_one_file(cli, serve, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server = serve(program("text.upper()"))
    train = [{"input": word, "output": word.upper()} for word in ("one", "two")]
    Path("task.json").write_text(json.dumps({"train": train, "test": [{"input": "four"}]}))
    config = Path("abduce.toml").absolute()
    config.write_text(text := server.toml(api_key_env="MY_KEY"))
    solve = ["solve", config.with_name("task.json"), "--plan", "program-only"]

    refused = cli(*solve)
    assert refused.returncode == 2 and f"send MY_KEY to {server.url}" in refused.stderr
    assert cli("models", "check").returncode == 2 and not server.requests
    assert cli(*solve, "--dry-run").returncode == 0

    assert "may send MY_KEY" in cli("trust").stdout
    done = cli(*solve)
    said = f"Model: scripted (hosted_vllm/scripted) at {server.url}, from {config}"
    assert done.returncode == 0 and done.stderr.splitlines() == [said]

    config.write_text(text + "# edited\n")
    assert cli(*solve).returncode == 2
    assert cli(*solve, "--config", "abduce.toml").returncode == 0
    config.write_text(text)
    assert cli("trust", "--revoke").returncode == 0 and cli(*solve).returncode == 2

    cli("trust")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli("trust").returncode == 2
    Path("abduce.toml").write_text(text)
    assert cli(*solve).returncode == 2
