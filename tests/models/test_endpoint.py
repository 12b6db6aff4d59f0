import pytest

from abduce.cache import cache_dir
from abduce.errors import InputError
from abduce.models import Config, Models
from tests.models import wires as w

RESPONSE, COMPLETION = w.whole(w.response()), w.whole(w.completion())
GPT, AZURE = "openai/gpt-6.2-sol", "azure/gpt-5.2"


@pytest.mark.parametrize(
    ("model", "variable", "given", "reply", "path"),
    [
        (GPT, "OPENAI_BASE_URL", "/v1", RESPONSE, "/v1/responses"),
        (GPT, "OPENAI_API_BASE", "/gate/v1/", RESPONSE, "/gate/v1/responses"),
        ("ollama_chat/qwen3", "OLLAMA_API_BASE", "", COMPLETION, "/v1/chat/completions"),
        ("ollama/qwen3", "OLLAMA_API_BASE", "/v1", COMPLETION, "/v1/chat/completions"),
        (w.ANTHROPIC["model"], "ANTHROPIC_BASE_URL", "", w.whole(w.message()), "/v1/messages"),
        (AZURE, "AZURE_OPENAI_ENDPOINT", "/", RESPONSE, "/openai/v1/responses"),
        (AZURE, "AZURE_API_BASE", "/openai/v1", RESPONSE, "/openai/v1/responses"),
        (AZURE, "AZURE_API_BASE", "/v1", RESPONSE, "/v1/responses"),
    ],
)
def test_the_usual_key_goes_to_the_environments_address(
    wire, monkeypatch, model, variable, given, reply, path
):
    server = wire(reply)
    monkeypatch.setenv(variable, server.host + given)
    for name in ("OPENAI", "ANTHROPIC", "AZURE_OPENAI"):
        monkeypatch.setenv(f"{name}_API_KEY", w.KEY)
    models = Models(model)
    assert models.profile(model).endpoint.address.startswith(server.host)
    assert models.lm(model)("Question")
    (request,) = server.received
    assert request.path == path
    assert (w.KEY in repr(request.headers)) == ("ollama" not in model)


def test_the_configs_address_outranks_the_environments_and_has_replies_of_its_own(monkeypatch):
    def profile(**more):
        return Models(config=Config(models={"m": {"model": GPT} | more})).profile("m")

    public = profile()
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    assert profile().reply_identity != public.reply_identity
    assert profile(api_base="http://127.0.0.1:9/v1").endpoint.address == "http://127.0.0.1:9/v1"


def test_a_bad_or_missing_address_names_its_variable(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://me:sk-secret@gateway.example")
    with pytest.raises(InputError, match=r"^OPENAI_BASE_URL must hold no password"):
        Models().profile(GPT)
    for name in ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_RESOURCE"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match="set AZURE_OPENAI_ENDPOINT"):
        Models().profile(AZURE)
    monkeypatch.setenv("AZURE_OPENAI_RESOURCE", "mine")
    assert "//mine.openai.azure.com" in Models().profile(AZURE).endpoint.address


def test_headers_and_fields_are_sent_and_a_secret_one_is_kept_nowhere(wire, monkeypatch):
    monkeypatch.setenv("GATE", "canary-of-the-gateway")
    server = wire(w.whole(w.completion(content="It is canary-of-the-gateway")))
    headers = {"X-Team": "a", "Authorization": "Token ${GATE}"}
    extra = {"provider": {"order": ["one"]}, "top_k": 5}
    assert server.caller(w.OPENROUTER, headers=headers, extra_body=extra)()[0] == "It is [key]"
    (request,) = server.received
    assert request.headers["authorization"] == "Token canary-of-the-gateway"
    assert (request.headers["x-team"], request.body["top_k"]) == ("a", 5)
    assert set(request.body["provider"]) == {"order", "max_price"}
    assert not [path for path in cache_dir().glob("*/*") if b"canary" in path.read_bytes()]
    monkeypatch.delenv("GATE")
    with pytest.raises(InputError, match="needs GATE"):
        server.caller(w.VLLM, headers=headers)()
