import re
import subprocess
import sys

import dspy
import pytest

from abduce.cache.makeup import makeup

SOURCE = """
import dspy
LIMIT = 3
def shorten(text):
    return text[:LIMIT] if text in {"a", "b", "c"} else text
class Mine(dspy.Module):
    def __init__(self):
        self.ask = dspy.ChainOfThought("task -> answer")
        self.stops = [",", ";"]
    def forward(self, task):
        return [shorten(text) for text in task.test]
"""


def built(source):
    scope = {"__name__": "__main__"}
    exec(source, scope)
    return scope["Mine"]()


@pytest.mark.parametrize(
    ("old", "new"),
    [("LIMIT = 3", "LIMIT = 4"), ("[:LIMIT]", "[LIMIT:]"), ("-> answer", "-> rule"), (";", ":")],
)
def test_code_constants_signatures_and_settings_all_count(old, new):
    assert makeup(built(SOURCE)) != makeup(built(SOURCE.replace(old, new)))


def test_it_is_the_same_in_another_process_and_after_a_comment():
    script = f"# A note\n{SOURCE}\nfrom abduce.cache.makeup import makeup\nprint(makeup(Mine()))"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == makeup(built(SOURCE))


def test_demos_and_models_count_but_keys_do_not():
    def with_(**attributes):
        program = built(SOURCE)
        vars(program.ask.predict).update(attributes)
        return makeup(program)

    first, second = (dspy.LM("hosted_vllm/a", api_key=key) for key in "12")
    assert with_(lm=first) == with_(lm=second) != with_(lm=dspy.LM("hosted_vllm/b"))
    assert with_(demos=[dspy.Example(task="a")]) != with_(demos=[dspy.Example(task="b")])
    assert with_(rule=re.compile("a")) != with_(rule=re.compile("b"))
