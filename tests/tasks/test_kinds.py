"""One conformance suite for every kind, then each reader's own cases."""

import gzip
import json
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.tasks import KINDS
from abduce.tasks.fences import fenced, fences
from tests.data import PUBLIC_DATA, needs_public_data

_SCALARS = st.none() | st.booleans() | st.integers() | st.text()
OUTPUTS = {
    "grid": st.integers(1, 6).flatmap(
        lambda width: st.lists(
            st.lists(st.integers(0, 9), min_size=width, max_size=width), min_size=1, max_size=6
        )
    ),
    "text": st.text(),
    "value": st.recursive(
        _SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
    ),
}
_PIECES = [
    "```",
    "\n",
    "1,2",
    "[",
    "]",
    '"',
    "\\",
    "Row 1:",
    "answer:",
    " ",
    "{",
    "٣",
    "python",
    "-",
]
NOISE = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=25).map("".join)


def test_every_kind_is_in_the_suite():
    assert OUTPUTS.keys() == KINDS.keys()


@pytest.mark.parametrize("kind", KINDS.values(), ids=str)
class TestEveryKind:
    @given(data=st.data())
    def test_it_reads_the_last_value_that_it_shows(self, kind, data):
        draft, final = data.draw(OUTPUTS[kind.name]), data.draw(OUTPUTS[kind.name])
        reply = f"Maybe\n{fenced(kind.show(draft))}\nNo:\n{fenced(kind.show(final))}\nDone."
        assert kind.read(reply) == final

    @given(data=st.data())
    def test_keys_are_equal_only_for_equal_values(self, kind, data):
        a, b = data.draw(OUTPUTS[kind.name]), data.draw(OUTPUTS[kind.name])
        assert (kind.key(a) == kind.key(b)) == (
            json.dumps(a, sort_keys=True) == json.dumps(b, sort_keys=True)
        )

    @given(reply=NOISE)
    def test_any_reply_gives_a_valid_value_or_a_value_error(self, kind, reply):
        with suppress(ValueError):
            assert kind.output_fault(kind.read(reply)) is None

    @pytest.mark.parametrize(
        "piece", ["[", "[[1", '"', '\\"', "1, ", "`", "```\n", " ", "{", "answer:"]
    )
    def test_a_long_repetitive_reply_is_read_to_its_end(self, kind, piece):
        with suppress(ValueError):
            assert kind.output_fault(kind.read(piece * 50_000)) is None


@pytest.mark.parametrize(
    "reply",
    [
        "Draft:\n9,9\n9,9\nFinal:\n1,2\n3,4",
        "so it is [[1, 2], [3, 4]], I think",
        "```json\n[\n  [1, 2],\n  [3, 4]\n]\n```",
        "```\n1 2\r\n3 4\r\n```\nThat took\n2\ntries.",
        "12\n34",
        "Row 0:\n`1,2`\n\nRow 1:\n`3,4`",
        "1. `1,2`\n2. `3,4`  <- changed",
        "Row 0: 9, 9\nRow 1: 9, 9\n\n1,2\n3,4",
        "np.array([[1, 2],\n          [3, 4]])",
    ],
)
def test_a_grid_is_read_however_it_is_written(reply):
    assert KINDS["grid"].read(reply) == [[1, 2], [3, 4]]


def test_a_ragged_last_grid_is_no_answer_and_does_not_revive_a_draft():
    with pytest.raises(ValueError, match="ragged"):
        KINDS["grid"].read("1,1\n1,1\n\nFinal:\n1,2\n3")


@pytest.mark.parametrize(
    "reply",
    [
        'It gives "Hopper, G."',
        "```\nHopper, G.\n```",
        "Hopper, G.",
        "So:\n**Answer:** Hopper, G.",
        'Hence:\n"Hopper, G."\n\nI hope that helps!',
        "The output is `Hopper, G.`",
        '```\n"draft"\n```\nNo: the answer is "Hopper, G.".',
        '```\n"Hopper, G."\n```\nThe output is built like "Turing, A."',
        # As SmolLM2 writes.
        '```json\nRule:\n"Hopper, G."\n```',
        '```json\nRule: "Hopper, G."\n```',
        'Output: "Hopper, G."\n\nRule: Swap.\n\n```json\nRule:\n"Grace Hopper"\n```',
        '```json\n{\n  "Output": "Hopper, G."\n}\n```',
        '```\n{"output": "Hopper, G.", "rule": "Swap."}\n```',
        '```\nInput: "Grace Hopper"\nOutput: Hopper, G.\n```',
    ],
)
def test_text_is_read_however_it_is_written(reply):
    assert KINDS["text"].read(reply) == "Hopper, G."


@pytest.mark.parametrize(
    "reply",
    ["Not 7 but [1, 2].", "```\n[9]\n```\nFinal answer: [1, 2]", "```json\n[1, 2]\n```\nIt has 2."],
)
def test_a_value_is_read_however_it_is_written(reply):
    assert KINDS["value"].read(reply) == [1, 2]


@pytest.mark.parametrize(
    "reply",
    [
        "Let me think.\nI cannot work this out.",
        "```\nRule: Swap the names.\n```",
        '```json\n{"Rule": "Swap the names."}\n```',
    ],
)
def test_prose_with_no_answer_is_not_taken_for_one(reply):
    with pytest.raises(ValueError):
        KINDS["text"].read(reply)


def test_invisible_characters_are_shown_as_escapes_and_letters_as_they_are():
    shown = KINDS["text"].show("é 東\u00a0\u200b\ufe0f\x7f\U000e0041")
    assert shown == r'"é 東\u00a0\u200b\ufe0f\u007f\udb40\udc41"'


def test_a_numbered_grid_has_its_size_and_reads_back():
    kind, grid = KINDS["grid"], [[1, 2, 3], [4, 5, 6]]
    shown = kind.show_numbered(grid)
    assert shown == "Size: 2 rows by 3 columns\nColumns: 0,1,2\nRow 0: 1,2,3\nRow 1: 4,5,6"
    assert kind.read(shown) == grid


def test_arithmetic_noise_is_not_another_value_but_a_boolean_is():
    key = KINDS["value"].key
    assert key([0.1 + 0.2, 2.0]) == key([0.3, 2])
    assert key(True) != key(1)
    assert key(10**20) != key(10**20 + 1)


def test_a_fence_may_hold_shorter_fences():
    assert [block.body for block in fences(fenced("a\n```\nb"))] == ["a\n```\nb"]


def test_objects_are_described_by_colour_size_and_place():
    words = KINDS["grid"].objects([[0, 0, 0, 0], [0, 2, 2, 0], [0, 0, 0, 3]])
    assert "red 1x2 rectangle at (1, 1); green cell at (2, 3)" in words


@needs_public_data
def test_the_grid_reader_agrees_with_recorded_answers_except_where_they_are_wrong():
    kind, verdicts = KINDS["grid"], Counter()
    for path in sorted(PUBLIC_DATA.glob("recordings/land-dec*.jsonl.gz")):
        for line in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
            if (recorded := line["answer"]) is None:
                continue
            try:
                ours = kind.read(line["trace"])
            except ValueError:
                ours = None
            if ours == recorded:
                verdicts["same"] += 1
            elif kind.output_fault(recorded):
                verdicts["the recorded answer is no grid"] += 1
            elif ours and recorded[-len(ours) :] == ours and len(recorded) == 2 * len(ours):
                verdicts["the recorded answer is two grids run together"] += 1
            else:
                verdicts["other"] += 1
    print(verdicts)
    assert verdicts["same"] >= 0.96 * verdicts.total()
    assert verdicts["other"] <= 0.02 * verdicts.total()
