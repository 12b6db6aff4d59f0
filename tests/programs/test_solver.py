from collections import Counter
from dataclasses import replace

import dspy
import pytest

from abduce.errors import BudgetError, InputError, ProviderError
from abduce.models import Config, Models
from abduce.programs import Runtime, Solver, presets
from abduce.programs.estimate import estimate
from abduce.search import Rule
from abduce.tasks import make_task
from tests.programs.common import REVERSE, RIGHT, WRONG, in_turn, plan, run, source
from tests.scripted import Reply, answer, program

OVERFIT = program("text[::-1] if len(text) < 4 else text")


def finds(*rules):
    return lambda task: list(rules)


def rule(expression, sure):
    return Rule("A rule.", f"def transform(text):\n    return {expression}", 1, (sure,))


def test_going_from_four_samples_to_eight_makes_four_calls(serve):
    server = serve(RIGHT)
    run(server, plan([source("code", samples=4)]))
    result = run(server, plan([source("code", samples=8)]))
    assert (len(server.requests), result.calls) == (8, 8)
    assert result.spent_usd == pytest.approx(result.cost_usd / 2)


def test_one_reply_never_votes_twice_even_under_two_names(serve):
    server = serve(answer("x"))
    config = Config.model_validate({"models": {"a": server.settings(), "b": server.settings()}})
    chosen = plan(
        [source("text", model="a"), source("text", model="b")], [source("text", samples=2)]
    )
    assert run(server, chosen, models=Models(config=config)).support(0) == (4, 4)
    assert len(server.requests) == 4


def test_each_role_goes_to_its_model_and_a_star_spreads_over_all(serve):
    cheap = serve({"propose": "Rule: flip.", "repair": RIGHT, "answer": answer("a")})
    strong = serve({"implement": WRONG, "answer": answer("b")})
    models = {"cheap": cheap.settings(), "strong": strong.settings()}
    config = Config.model_validate(
        {"models": models, "roles": {"default": "cheap", "implement": "strong"}}
    )
    chosen = plan(
        [source("hypothesis", hypotheses=1, repairs=1), source("text", samples=3, model="*")]
    )
    run(None, chosen, models=Models(config=config))
    assert Counter(cheap.steps) == {"propose": 1, "repair": 1, "answer": 2}
    assert Counter(strong.steps) == {"implement": 1, "answer": 1}


def test_a_stop_rule_holds_per_test_input(serve):
    server = serve(lambda r: answer("same" if r.test_input == "easy" else f"guess {r.number}"))
    chosen = plan([source("text", samples=2), {"stop": {"agree": 2}}], [source("text", samples=3)])
    result = run(server, chosen, replace(REVERSE, test=("easy", "hard")))
    assert [result.support(index)[1] for index in (0, 1)] == [2, 5]


def test_a_stage_for_other_kinds_is_skipped_with_its_stop_rule(serve):
    chosen = plan([source("text")], [source("text"), {"stop": {"agree": 1}}], [source("text")])
    chosen["stage"][1]["kinds"] = ["grid"]
    assert run(serve(answer("olleh")), chosen).calls == 2
    chosen["stage"][1]["kinds"] = ["gird"]
    with pytest.raises(InputError, match="gird"):
        Solver(chosen)


def test_with_no_test_input_the_rule_is_the_result_and_a_verified_program_stops_the_plan(serve):
    server = serve({"write": RIGHT})
    chosen = plan([source("text"), source("code")], [source("code", samples=9)])
    result = run(server, chosen, replace(REVERSE, test=()))
    assert (result.status, result.attempts, result.calls, result("live")) == (
        "verified",
        [],
        1,
        "evil",
    )


def test_verified_means_that_the_answers_are_the_programs_own(serve):
    server = serve({"write": OVERFIT, "answer": answer("olleh")})
    chosen = plan([source("code"), source("text", samples=3)])
    outvoted = run(server, chosen)
    assert (outvoted.status, outvoted.answers, outvoted.program) == ("unverified", ["olleh"], None)
    function = run(server, chosen, need_function=True)
    assert (function.status, function.answers, function.calls) == ("verified", ["hello"], 1)


def test_a_program_that_crashes_on_one_test_input_is_not_verified(serve):
    server = serve(program("text[::-1] if text else 1 / 0"))
    result = run(server, plan([source("code")]), replace(REVERSE, test=("ab", "")))
    assert (result.status, result.attempts) == ("unverified", [["ba"], []])


class TestAuto:
    def test_a_sure_search_asks_no_model(self, serve):
        result = run(serve(RIGHT), "auto", search=finds(rule("text[::-1]", sure=True)))
        assert (result.status, result.calls) == ("verified", 0)

    @pytest.mark.parametrize("found", [[], [rule("text[::-1]", sure=False)]])
    def test_one_verified_program_with_nothing_against_it_is_enough(self, serve, found):
        assert run(serve(RIGHT), "auto", search=finds(*found)).calls == 1

    @pytest.mark.parametrize(("direct", "calls"), [("olleh", 4), ("no", 7)])
    def test_where_no_program_fits_text_gets_two_direct_answers_first(self, serve, direct, calls):
        answers = in_turn(answer(direct), answer("olleh"))
        server = serve({"write": in_turn(WRONG, RIGHT), "repair": WRONG, "answer": answers})
        result = run(server, "auto", search=finds())
        assert (result.answers, result.calls) == (["olleh"], calls)

    def test_it_ends_with_every_channel_and_the_judge(self, serve):
        task = make_task([([[1, 2]], [[2, 1]])], [[[3, 4]]])
        guesses = {
            "answer": lambda r: f"{r.number % 10},{r.number // 10}",
            "judge": lambda r: "FIRST: A",
        }
        server = serve(lambda r: guesses.get(r.step, lambda r: "Rule: x.\n" + WRONG)(r))
        result = run(server, "auto", task, models=server.models(vision=True), search=finds())
        assert {call.channel for call in result.receipts} == {
            "code",
            "text",
            "hypothesis",
            "image",
            "judge",
        }

    def test_with_no_model_it_says_how_to_add_one(self):
        result = Solver("auto", Runtime(Models()))(task=REVERSE)
        assert "Only the built-in search ran" in result.notes[0] and "--model" in result.notes[0]


def test_a_plan_with_nothing_free_needs_a_model():
    with pytest.raises(InputError, match="needs a model"):
        Solver("direct", Runtime(Models()))(task=REVERSE)


def test_one_failed_sample_does_not_fail_the_task(serve):
    server = serve(in_turn(Reply("oops", status=500), RIGHT))
    result = run(server, plan([source("code", samples=3)]), models=server.models(retries=0))
    assert (result.status, result.halt, result.incomplete) == ("verified", None, True)


def test_a_bad_key_stops_the_plan_at_its_first_stage(serve):
    server = serve(Reply("bad key", status=401))
    result = run(server, plan([source("code")], [source("text", samples=9)]))
    assert isinstance(result.halt, ProviderError)
    assert len(server.requests) == 1


def test_when_money_runs_out_the_best_so_far_is_returned(serve):
    usage = {"prompt_tokens": 100, "completion_tokens": 1000}
    server = serve(Reply(WRONG, usage=usage))
    result = run(server, plan([source("code", samples=64, repairs=1)]), models=server.models(0.02))
    assert isinstance(result.halt, BudgetError)
    assert (result.status, result.answers) == ("unverified", ["hello"])
    assert 0.01 < result.spent_usd <= 0.02
    assert "repair" not in server.steps


@pytest.mark.parametrize("preset", sorted(presets().keys() - {"human-selected", "search"}))
def test_a_dry_run_bounds_the_calls_and_the_cost_of_the_worst_case(serve, preset):
    def worst(request):
        text = {
            "explore": "```run\nprint('x' * 99999)\n```",
            "summarize": "\n".join(f"{n}. Idea {n}." for n in range(1, 99)),
            "answer": answer(str(request.number)),
        }.get(request.step, f"Rule: {request.number}\n" + program(f"'{request.number}'"))
        return Reply(text, usage={"prompt_tokens": len(request.text), "completion_tokens": 1000})

    server = serve(worst)
    task = replace(REVERSE, hypotheses=("Flip.",) * (preset in ("parsel", "human-written")))
    solver = Solver(preset, Runtime(server.models(50), search=finds()))
    items = estimate(solver, task)
    assert not server.requests
    result = solver(task=task)
    assert result.calls <= sum(item.calls for item in items) <= solver.plan.most_calls()
    assert result.cost_usd <= sum(item.most_usd for item in items)


def test_it_takes_its_lm_from_set_lm_too(serve):
    solver = Solver(plan([source("code")]))
    solver.set_lm(serve(RIGHT).models().lm("scripted"))
    assert solver(task=REVERSE).answers == ["olleh"]


def test_it_runs_under_dspys_own_lm_and_evaluate(serve, monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    server = serve(RIGHT)
    examples = [dspy.Example(task=REVERSE, answers=["olleh"]).with_inputs("task")]
    evaluate = dspy.Evaluate(
        devset=examples, metric=lambda gold, result: gold.answers == result.answers
    )
    with dspy.context(lm=dspy.LM("hosted_vllm/plain", api_base=server.url, cache=False)):
        assert evaluate(Solver(plan([source("code", samples=2)]))).score == 100
    assert len(server.requests) == 2
