"""What each form sends, and what is read back, through a scripted server."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import abduce
from abduce.programs import Artifact
from abduce.signatures import Form, wording
from abduce.signatures.turns import Turns
from tests.scripted import answer, program

NAMES = [("Ada Byron", "Byron"), ("Li Wen", "Wen"), ("Tom Birch", "Birch")]
GRIDS = [([[1, 2]], [[2, 1]]), ([[3, 4]], [[4, 3]])]
DEMO = {"puzzle": "Example 1\nInput: 1\nOutput: 2", "program": {"source": "def transform(n): ..."}}


def plan(channel="text", **options):
    return {"stage": [{"sources": [{"channel": channel} | options]}]}


def loaded(server, source, **settings):
    return abduce.load(source, config=server.config(concurrency=1, **settings))


def task(examples=NAMES, test="Kim Ito", **options):
    return abduce.make_task(examples, [test], **options)


def test_a_self_hosted_model_gets_text_as_a_chat_at_temperature_0(serve):
    server = serve("Ito")
    assert loaded(server, plan())(task=task()).answers == ["Ito"]
    [request] = server.requests
    assert request.body["temperature"] == 0
    assert request.parts("text") == [
        "Transform the input as in the examples. Reply with the output only.",
        *(text for pair in NAMES for text in pair),
        "Kim Ito",
    ]


def test_samples_differ_by_the_order_of_the_examples_and_then_by_temperature(serve):
    server = serve("Ito")
    loaded(server, plan(samples=7))(task=task())
    greedy = [request.text for request in server.requests if "temperature" in request.body]
    assert len(server.requests) == 7 and len(greedy) == len(set(greedy)) == 6


@pytest.mark.parametrize(
    ("settings", "temperature", "is_chat"),
    [
        ({"temperature": 0.7}, 0.7, True),
        ({"reasoning_effort": "low"}, None, True),
        ({"model": "hosted_vllm/gpt-5"}, None, False),
    ],
)
def test_the_config_and_a_reasoning_model_keep_their_temperature(
    serve, settings, temperature, is_chat
):
    server = serve(answer("Ito"))
    assert loaded(server, plan(), **settings)(task=task()).answers == ["Ito"]
    [request] = server.requests
    assert (request.body.get("temperature"), request.is_chat) == (temperature, is_chat)


def test_a_chat_shows_the_context_and_gives_way_to_advice(serve):
    server = serve(answer("Ito"))
    loaded(server, plan())(task=task(context="These are authors."))
    loaded(server, plan(think_longer=True))(task=task())
    chat, advised = server.requests
    assert chat.is_chat and "These are authors." in chat.parts("text")[0]
    assert not advised.is_chat and "your reasoning" not in advised.text


@given(st.text(), st.text())
def test_a_chat_reads_back_any_output_that_is_like_its_examples(given_text, output):
    made = abduce.make_task([(given_text, output)], [given_text], kind="text")
    turns = Turns(made, made.kind.show(given_text))
    assert turns.read(turns.written(output)) == output


@pytest.mark.parametrize(
    "reply",
    [" Ito\n", '"Ito"', "Output: Ito", "Ito\n\nIt is the last word.", "It is:\nIto", answer("Ito")],
)
def test_a_chat_reply_is_read_though_it_says_more(reply):
    assert Turns(task(), '"Kim Ito"').read(reply) == "Ito"


@pytest.mark.parametrize("output", ['"a"', "Result: a", "`a`"])
def test_quotes_and_labels_that_the_examples_have_are_kept(output):
    assert Turns(task([("a", output)], "a"), '"a"').read(output) == output


def test_spaces_that_would_not_show_make_a_chat_quote_everything():
    [*_, last] = Turns(task([("a ", "a")], "b"), '"b"').messages(0)
    assert last.parts[0].text == '"b"'


def test_a_form_holds_for_its_model_and_survives_both_ways_of_saving(serve, tmp_path):
    server = serve(answer([[6, 5]]))
    solver = loaded(server, plan())
    solver.prompts.answer.forms["hosted_vllm/scripted"] = Form(numbered=True, brief=True)
    Artifact.of(solver).write(tmp_path / "program.json")
    solver.save(tmp_path / "state.json")
    (fresh := loaded(server, plan())).load(tmp_path / "state.json")
    for again in fresh, loaded(server, tmp_path / "program.json"):
        assert again(task=task(GRIDS, [[5, 6]])).answers == [[[6, 5]]]
    loaded(server, tmp_path / "program.json", model="hosted_vllm/other")(task=task(GRIDS, [[5, 6]]))
    formed, other = server.requests
    assert "Row 0: 1,2" in formed.puzzle and "Row 0: 5,6" in formed.text
    assert "Reply with only" in formed.text
    assert "Row 0" not in other.text and "Reply with only" not in other.text


def test_a_program_of_version_1_is_asked_as_it_was_compiled(serve, tmp_path):
    server, path = serve({"answer": answer("Ito"), "write": program("text")}), tmp_path / "p.json"
    sources = [{"channel": "text"}, {"channel": "code"}]
    prompts = {"answer": {"instructions": "Go."}, "write": {"instructions": "Go.", "demos": [DEMO]}}
    saved = {"version": 1, "plan": {"stage": [{"sources": sources}]}, "prompts": prompts}
    path.write_text(json.dumps({"format": "abduce-program"} | saved))
    loaded(server, path)(task=replace(task(), columns=("name",)))
    assert sorted(server.steps) == ["answer", "write"]
    for request in server.requests:
        assert request.parts("text")[0].endswith('Output: "Birch"')
        assert wording.RAISES not in request.text and "temperature" not in request.body


def test_compiled_demos_are_a_prefix_that_tasks_share(serve):
    server = serve(program("text"))
    solver = loaded(server, plan("code"))
    solver.prompts.write.demos = [DEMO]
    solver(task=task(context="Authors."))
    solver(task=task(NAMES[:2]))
    first, second = (request.parts("text") for request in server.requests)
    assert first[0] == second[0] and DEMO["puzzle"] in first[0]
    assert "Authors." in first[1] and "Tom Birch" in first[1]


def test_a_program_is_to_raise_only_where_inputs_may_have_no_answer(serve):
    server = serve(program("text"))
    for made in replace(task(), columns=("name",)), replace(task(), test=()), task():
        loaded(server, plan("code"))(task=made)
    assert [wording.RAISES in request.text for request in server.requests] == [True, True, False]


def test_an_empty_reply_in_a_chat_is_the_empty_text(serve):
    assert loaded(serve(""), plan())(task=task()).answers == [""]
