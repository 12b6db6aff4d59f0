import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.signatures.outputs import Answer, Hypotheses, Hypothesis, Move, Program, Verdict
from abduce.tasks import KINDS
from tests.data import PUBLIC_DATA, needs_public_data

TEXT, GRID = KINDS["text"], KINDS["grid"]
READERS = [Answer, Hypotheses, Hypothesis, Move, Program, Verdict]
_PIECES = [
    "```",
    "```python",
    "```run",
    "\n",
    "def transform(x):",
    "def f(",
    "1. ",
    "0. ",
    "Rule:",
    "FIRST:",
    "SECOND:",
    " A",
    "  ",
    "**",
    "- ",
    "\0",
    "Rules: 1",
]


@pytest.mark.parametrize("reader", READERS)
@given(reply=st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_any_reply_is_read_or_refused_with_a_value_error(reader, reply):
    with suppress(ValueError):
        assert reader.read(reply, TEXT)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    "piece", ["(", "1. a\n", "Rule: b\n", "\n", " ", "*", "FIRST:", "rule 1 ", "a "]
)
def test_a_long_repetitive_reply_is_read_to_its_end(reader, piece):
    with suppress(ValueError):
        assert reader.read(piece * 20_000, TEXT)


def test_the_program_is_the_last_block_that_defines_transform():
    reply = (
        "```python\ndef transform(x):\n    return 'draft'\n```\n"
        "1. Better:\n   ```python\n   def transform(x):\n"
        "       '''Keep\n       it.'''\n       return x\n   ```\n"
        "```python\ndef check():\n    pass\n```\n```\noutput\n```"
    )
    program = Program.read(reply, TEXT)
    assert program.source.startswith("def transform(x):\n    '''Keep")
    assert program.rule == "Keep it."


@pytest.mark.parametrize(
    "reply", ["def solve(x):\n    return x", "```py\ndef solve(x):\n    return x"]
)
def test_a_bare_or_unclosed_program_of_another_name_is_read(reply):
    assert Program.read(reply, TEXT).source == "def solve(x):\n    return x\n"


@pytest.mark.parametrize(
    ("reply", "is_experiment"),
    [
        ("```run\ndef transform(x): ...\nprint(1)\n```", True),
        ("```python\nprint(train_inputs)\n```", True),
        ("```python\ndef transform(x): ...\n```\nUse:\n```python\nprint(transform(1))\n```", False),
    ],
)
def test_a_move_is_a_run_until_the_program_is_given(reply, is_experiment):
    assert Move.read(reply, TEXT).is_experiment == is_experiment


def test_a_hypothesis_is_the_last_stated_rule_or_the_whole_reply():
    assert Hypothesis.read("Rule: no.\n\nHmm.\n\n**Final rule:** Flip it.", TEXT).text == "Flip it."
    assert Hypothesis.read("<b>Flip</b> it.", TEXT).text == "<b>Flip</b> it."


@pytest.mark.parametrize(
    "reply",
    [
        "Here they are:\n\n1. Flip the grid.\n2) Turn the\n   grid round.\n\nI hope these help.",
        "1. Rules about flips\n2. Rules about turns\n\nMerged:\n\n"
        "1. **Flip the grid.**\n2. Turn the grid round.",
        "Category 1: Flips\nRules: 1, 4\nNew rule: Flip the grid.\n"
        "Category 2: Turns\nNew rule: Turn the grid round.",
        "Category 1: Flips\n1. Flip the grid.\n\nCategory 2: Turns\n2. Turn the grid round.",
        "- Flip the grid.\n- Turn the grid round.",
    ],
)
def test_a_summary_gives_its_rules_without_its_headings(reply):
    rules = [rule.text for rule in Hypotheses.read(reply, GRID)]
    assert rules == ["Flip the grid.", "Turn the grid round."]


@needs_public_data
def test_real_summaries_give_rules_and_not_headings_or_indices():
    lines = gzip.decompress((PUBLIC_DATA / "recordings/gpt4-hypotheses.jsonl.gz").read_bytes())
    replies = [
        reply for line in lines.splitlines() if (reply := json.loads(line)["summary_response"])
    ]

    def sensible(reply):
        rules = [rule.text for rule in Hypotheses.read(reply, GRID)][:8]
        return all(
            len(rule.split()) >= 6 and not rule.startswith(("Rules", "Category")) for rule in rules
        )

    print(sum(map(sensible, replies)), len(replies))
    assert sum(map(sensible, replies)) >= 0.95 * len(replies)


@pytest.mark.parametrize(
    "ending",
    [
        "FIRST: B\nSECOND: AC",
        "**FIRST:** Candidate B, as argued\n**SECOND:** [AC]",
        "FIRST: A\nOn reflection:\nFIRST: `B`\nSECOND: I would say candidate AC.",
        "First: b\nSecond: AC",
    ],
)
def test_a_verdict_names_two_labels(ending):
    verdict = Verdict.read(f"Because.\n{ending}", GRID)
    assert (verdict.first.label, verdict.second.label) == ("B", "AC")
    assert verdict.reasons.startswith("Because.")


def test_a_verdict_may_bring_a_new_answer_and_no_second():
    verdict = Verdict.read("FIRST: A new answer\n```\n1,2\n3,4\n```\nSECOND: none", GRID)
    assert (verdict.first.label, verdict.first.new.value, verdict.second) == (
        None,
        [[1, 2], [3, 4]],
        None,
    )
