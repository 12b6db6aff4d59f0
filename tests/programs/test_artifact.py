import json
from pathlib import Path

import pytest

import abduce
from abduce.errors import InputError
from abduce.programs import Artifact
from tests.scripted import program

SAMPLE = Path(__file__).with_name("program-v1.json")
COPY = Path("program.json")


def test_a_version_1_file_runs_on_whatever_model_is_configured(serve):
    server = serve(program("n + 1", "n"))
    solver = abduce.load(SAMPLE, config=server.config())
    assert solver(task=abduce.make_task([(1, 2)], [5])).answers == [6]
    [request] = server.requests
    assert "Write the rule as a function." in request.text and "value * 2" in request.text
    assert len(solver.seen) == 1


def test_prompts_of_steps_that_the_plan_lacks_are_saved_again():
    Artifact.of(abduce.load(SAMPLE)).write(COPY)
    assert Artifact.read(COPY).prompts == Artifact.read(SAMPLE).prompts


@pytest.mark.parametrize("text", ["é \\ud800 \ud800 \x00", "\\\udfff"])
def test_any_text_survives_saving(text):
    solver = abduce.load(SAMPLE)
    solver.prompts.write.demos[0]["puzzle"] = text
    Artifact.of(solver).write(COPY)
    assert Artifact.read(COPY).prompts["write"].demos[0]["puzzle"] == text


def test_an_editor_may_save_it_with_a_bom_and_crlf():
    COPY.write_text(SAMPLE.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Artifact.read(COPY) == Artifact.read(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "version 3: upgrade abduce"),
        ('"version": 1,', "", '"version" must be 1'),
        ('"abduce-program"', '"other"', "is not a program saved by"),
        ('"samples": 1,', '"samples": 1', "not valid JSON"),
        ('"samples"', '"sample"', "did you mean samples"),
        ('"judge"', '"jugde"', "no step 'jugde'"),
        ('"Pick the likeliest answer."', '" "', "instructions of judge are empty"),
        ('"tests"', '"test"', "demo 1 of write has the unknown key 'test'"),
        ('"Example 1\\nInput: 2\\nOutput: 4"', '""', "demo 1 of write has no puzzle"),
        ('"Example 1\\nInput: 2\\nOutput: 4"', "4", "demo 1 of write has a faulty puzzle"),
        ('"source"', '"code"', "demo 1 of write has a faulty program.source"),
        ('"5d1c', '"', r"seen\[1\]"),
        ("0.5", "[" * 400 + "]" * 400, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_damaged_file_gets_one_error_that_names_the_place(old, new, message):
    assert old in SAMPLE.read_text()
    COPY.write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"program.json.*{message}"):
        abduce.load(COPY)


def test_the_saved_file_is_plain_json_with_the_documented_keys():
    latest = SAMPLE.with_name("program-v2.json")
    Artifact.read(latest).write(COPY)
    assert json.loads(COPY.read_text())["models"] == json.loads(latest.read_text())["models"]
    assert list(json.loads(COPY.read_text())) == list(json.loads(latest.read_text()))
