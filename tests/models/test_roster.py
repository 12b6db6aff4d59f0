import abduce
from abduce.models import Budget, Config, Models
from tests.scripted import program

CONFIG = Config(
    models={"cheap": {"model": "ollama_chat/small"}, "strong": {"model": "ollama_chat/large"}},
    roles={"default": "strong", "propose": "cheap"},
)


def test_a_role_left_out_uses_the_default_and_a_named_model_takes_every_role():
    models = Models(config=CONFIG)
    assert [models.name_for(role) for role in ("propose", "judge")] == ["cheap", "strong"]
    named = Models("cheap", config=CONFIG)
    assert (named.names, named.name_for("judge")) == (["cheap"], "cheap")


def test_a_key_in_the_environment_is_not_consent(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-that-is-set")
    assert Models().names == []


def test_a_name_and_its_model_string_share_one_set_of_limits():
    models = Models(config=CONFIG)
    assert models.lm("cheap").metered_engine is models.lm("ollama_chat/small").metered_engine


def test_calls_draw_on_the_account_that_was_opened_last(serve):
    models = serve("Hello").models()
    models.lm("scripted")
    models.open_account("job")
    models.lm("scripted")("Question")
    assert Budget(5, "job").balance().spent > 0


def test_a_runs_limit_and_effort_outrank_the_configs(serve):
    server = serve(program("text.upper()"))
    options = {"config": server.config(reasoning_effort="high"), "max_tokens": 77, "effort": "low"}
    abduce.solve([("a", "A")], ["b"], plan="program-only", **options)
    sent = {(r.body["max_tokens"], r.body["reasoning_effort"]) for r in server.requests}
    assert sent == {(77, "low")}
