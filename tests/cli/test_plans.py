from abduce.programs import presets


def test_every_preset_is_shown_with_its_stages_and_most_calls(cli):
    shown = cli("plans").stdout
    assert all(f"{name}: at most" in shown for name in presets())
    assert "hypothesis-search: at most 257 calls" in shown
    assert "stop at paper" in shown


def test_one_plan_as_json(cli):
    [plan] = cli("plans", "direct", "--json").json["plans"]
    assert (plan["most_calls"], plan["stage"][0]["sources"][0]["channel"]) == (2, "text")
