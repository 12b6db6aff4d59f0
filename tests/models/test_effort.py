"""The expected fields are those of each maker's guide to thinking, and of its SDK's types."""

import pytest

from abduce.models import Config, Models
from abduce.models.wire import settings_sent


def sent(model, effort=None, kind="text", **more):
    config = Config(models={"m": {"model": model} | more})
    return settings_sent(Models(config=config, effort=effort).profile("m", kind))


@pytest.mark.parametrize(
    ("model", "effort", "config"),
    [
        ("gemini-4-carbon", "high", {"thinkingLevel": "high"}),
        ("gemini-4-carbon", "max", {"thinkingLevel": "high"}),
        ("gemini-4-carbon", "off", {"thinkingLevel": "low"}),
        ("gemini-4-hydrogen", "max", {"thinkingLevel": "xhigh"}),
        ("gemini-3.8-flash", "off", {"thinkingLevel": "low"}),
        ("gemini-3.8-flash", "minimal", {"thinkingLevel": "low"}),
        ("gemini-3.5-flash", "off", {"thinkingLevel": "minimal"}),
        ("gemini-2.5-flash", "off", {"thinkingBudget": 0}),
        ("gemini-2.5-flash", "max", {"thinkingBudget": 24_576}),
        ("gemini-2.5-pro", "off", {"thinkingBudget": 128}),
    ],
)
def test_gemini_gets_a_level_or_a_budget_that_it_has(model, effort, config):
    assert sent(f"gemini/{model}", effort)["generationConfig"]["thinkingConfig"] == config


@pytest.mark.parametrize(
    ("model", "effort", "thinking", "level"),
    [
        ("claude-sonnet-5-5", "off", "between_tools", None),
        ("claude-opus-5", "off", "disabled", None),
        ("claude-haiku-5-5", "off", "disabled", None),
        ("claude-haiku-4-5", "off", "disabled", None),
        ("claude-opus-5-5", "off", "adaptive", "low"),
        ("claude-sonnet-5-6", "off", "adaptive", "low"),
        ("claude-opus-4-8", "minimal", "adaptive", "low"),
        ("claude-opus-4-6", "xhigh", "adaptive", "high"),
        ("claude-opus-5", "max", "adaptive", "max"),
    ],
)
def test_claude_thinks_as_little_as_it_can_when_told_not_to(model, effort, thinking, level):
    body = sent(f"anthropic/{model}", effort)
    assert body["thinking"] == {"type": thinking}
    assert body.get("output_config", {}).get("effort") == level


@pytest.mark.parametrize(
    ("model", "effort", "level"),
    [
        ("gpt-5.2", "off", "none"),
        ("gpt-5.2", "minimal", "low"),
        ("gpt-5.2", "max", "xhigh"),
        ("gpt-5", "off", "minimal"),
        ("gpt-6.2-sol", "off", "low"),
        ("gpt-5-pro", "low", "high"),
        ("gpt-5.1-codex-max", "xhigh", "xhigh"),
        ("gpt-4.1", "high", None),
    ],
)
def test_openai_gets_the_nearest_level_that_the_model_has(model, effort, level):
    assert sent(f"openai/{model}", effort).get("reasoning", {}).get("effort") == level


@pytest.mark.parametrize(
    ("model", "field", "value"),
    [
        ("openai/gpt-5.1", "reasoning", {"effort": "medium"}),
        ("openai/gpt-5.4-mini", "reasoning", {"effort": "medium"}),
        ("openrouter/openai/gpt-5.2", "reasoning", {"effort": "medium"}),
        ("anthropic/claude-opus-4-8", "thinking", {"type": "adaptive"}),
        ("anthropic/claude-haiku-4-5", "thinking", {"type": "enabled", "budget_tokens": 16_384}),
    ],
)
def test_a_model_that_thinks_only_when_asked_is_asked_on_grids(model, field, value):
    assert sent(model, kind="grid")[field] == value
    assert field not in sent(model) and field not in sent(model, kind="grid", temperature=1)


@pytest.mark.parametrize("model", ["openai/gpt-6.2-sol", "anthropic/claude-opus-5-5"])
def test_a_model_that_thinks_by_itself_is_left_to(model):
    assert not {"reasoning", "thinking"} & set(sent(model, kind="grid"))


def test_flex_is_one_field_and_half_the_price():
    usual, flex = (
        Config(models={"m": {"model": "gemini/gemini-4-carbon", "flex": on}}) for on in (0, 1)
    )
    assert settings_sent(Models(config=flex).profile("m"))["serviceTier"] == "flex"
    assert Models(config=flex).profile("m").most(9) == Models(config=usual).profile("m").most(9) / 2
