from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.programs import load_plan, presets


@pytest.mark.parametrize("name", presets())
def test_a_preset_is_described_and_survives_a_round_trip(name):
    plan = load_plan(name)
    assert plan.description
    assert load_plan(plan.model_dump(mode="json")) == plan


def test_modality_search_has_the_papers_counts():
    plan = load_plan("modality-search")
    assert [sum(source.samples for source in stage.sources) for stage in plan.stage] == [8, 21]
    assert (plan.stage[0].stop.paper, plan.select.judges) == (True, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'sources = [{ channel = "code", sampels = 2 }]',
            r"unknown key stage\[1\].sources\[1\].sampels \(did you mean samples",
        ),
        ('sources = [{ channel = "text", repairs = 2 }]', "unknown key .*repairs"),
        ('sources = [{ channel = "sound" }]', "unknown channel 'sound': choose from search"),
        ('sources = ["code"]', r"sources\[1\]"),
        ('sources = [{ channel = "code", samples = -1 }]', "samples: .*greater than or equal to 0"),
        ('sources = [{ channel = "code" }]\nstop = { agre = 2 }', "unknown key .*agre"),
        ("sources = [", "not valid TOML"),
    ],
)
def test_a_faulty_plan_is_refused_with_the_place_and_the_cause(text, message):
    Path("plan.toml").write_text(f"[[stage]]\n{text}")
    with pytest.raises(InputError, match=message):
        load_plan("plan.toml")


def test_an_unknown_name_lists_the_presets():
    with pytest.raises(InputError, match=r"unknown plan 'fast'.*hypothesis-search"):
        load_plan("fast")
