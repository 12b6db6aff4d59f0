from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.models import load_config

MODEL = '[models.mine]\nmodel = "hosted_vllm/mine"\n'


def test_with_no_file_there_are_no_models():
    assert not load_config().models


def test_a_file_saved_on_windows_is_read():
    text = MODEL + 'api_base = "http://127.0.0.1:8000/v1/ "\n'
    Path("abduce.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_config().models["mine"].api_base == "http://127.0.0.1:8000/v1"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("max_token = 5", "did you mean max_tokens"),
        ("price = { input = -1, output = 1 }", "price.input"),
        ("price = { input = 1, output = nan }", "price.output"),
        ("concurrency = 0", "concurrency"),
        ('api_base = "127.0.0.1:8000"', "must be a URL"),
        ('api_base = "http://me:sk-secret@127.0.0.1/v1"', "no password"),
        ('api_base = "http://127.0.0.1/v1?key=sk-secret"', "no password or query"),
        ('api_base = "http://127.0.0.1/my models"', "no spaces"),
        ('api_key_env = "sk-secret"', "not the key"),
        ('api_key = "sk-secret"', "did you mean api_key_env"),
        ("extra_body = { n = 8 }", "cannot set n"),
        ("extra_body = { generationConfig = { maxOutputTokens = 9 } }", "cannot set maxOutput"),
        ('extra_body = { service_tier = "priority" }', "give the price"),
        ('headers = { X-Key = "sk-secret\\nHost: other" }', "one ASCII line"),
        ('[roles]\njudges = "mine"', "the roles are"),
        ('[roles]\njudge = "other"', r"no \[models.other\]"),
    ],
)
def test_a_fault_is_named_and_a_pasted_key_is_not_repeated(line, cause):
    Path("abduce.toml").write_text(MODEL + line)
    with pytest.raises(InputError, match=cause) as refusal:
        load_config()
    assert "sk-secret" not in str(refusal.value)
