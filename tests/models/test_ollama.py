"""A real Ollama. SmolLM2-135M answers badly: this tests that replies and errors are handled."""

import os

import pytest

import abduce
from abduce.models import Config

URL = os.environ.get("ABDUCE_OLLAMA_URL")
NAMES = [("Ada Lovelace", "A.L."), ("Alan Turing", "A.T.")]
pytestmark = [pytest.mark.local_model, pytest.mark.skipif(not URL, reason="needs .ci/with-ollama")]


def config(model="ollama_chat/smollm2-135m", **more):
    tiny = {"model": model, "api_base": URL, "max_tokens": 48, "price": {"input": 1, "output": 1}}
    return Config.model_validate({"models": {"tiny": tiny | more}})


def solve(sources, examples=NAMES, **settings):
    plan = {"stage": [{"sources": sources}]}
    return abduce.solve(examples, ["Grace Hopper"], plan=plan, config=config(**settings))


def test_a_solve_completes_with_real_usage():
    sources = [{"channel": "code"}, {"channel": "text"}]
    result = solve(sources)
    assert result.halt is None and result.calls == 2
    assert all(call.input_tokens > 50 and 0 < call.output_tokens <= 48 for call in result.receipts)
    tokens = sum(call.input_tokens + call.output_tokens for call in result.receipts)
    assert result.spent_usd == pytest.approx(tokens / 1e6)
    assert all(item.answers or item.program or item.error for item in result.candidates)
    assert solve(sources).spent_usd == 0


def test_a_chat_gets_a_bare_answer_with_or_without_streaming(monkeypatch, tmp_path):
    examples = [(name, "person") for name in ("Ada Lovelace", "Alan Turing", "Li Wen")]
    for stream in True, False:
        monkeypatch.setenv("ABDUCE_CACHE_DIR", str(tmp_path / str(stream)))
        result = solve([{"channel": "text"}], examples, stream=stream)
        assert result.answers == ["person"] and result.spent_usd > 0


@pytest.mark.parametrize("think_longer", [False, True], ids=["chat", "puzzle"])
def test_a_prompt_that_ollama_cuts_is_reported_as_an_overflow(think_longer):
    examples = [("1," * 3000, "x"), ("2", "y")]
    with pytest.raises(abduce.StoppedError, match="context"):
        solve([{"channel": "text", "think_longer": think_longer}], examples)


def test_a_model_that_was_never_pulled_is_named():
    with pytest.raises(abduce.StoppedError, match="absent"):
        solve([{"channel": "text"}], model="ollama_chat/absent")
