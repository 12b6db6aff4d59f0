"""Programs that a user composes from the steps, and the DSPy habits that must hold for them."""

import asyncio
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import dspy
import pytest

import abduce
from abduce.errors import BudgetError, InputError
from abduce.programs import Artifact, Runtime, Solver, run
from abduce.programs.identity import identity
from tests.programs.common import REVERSE, RIGHT, WRONG, in_turn, plan, source
from tests.scripted import Reply, answer

SCRIPT = {
    "propose": lambda request: f"Rule: idea {request.number}.",
    "summarize": "1. Flip it over.\n2. Read it backwards.",
    "implement": WRONG,
    "repair": RIGHT,
}


class HypothesisSearch(dspy.Module):
    def __init__(self, hypotheses=3):
        self.propose, self.summarize = abduce.Propose(n=hypotheses), abduce.Summarize(keep=2)
        self.implement, self.repair = abduce.Implement(n=2), abduce.Repair(rounds=1)

    def forward(self, task):
        proposed = self.propose(task=task).hypotheses
        rules = self.summarize(task=task, hypotheses=proposed).hypotheses
        candidates = self.implement(task=task, hypotheses=rules).candidates
        return abduce.select(task, self.repair(task=task, candidates=candidates).candidates)


class Plain(dspy.Module):
    def __init__(self):
        self.guess = dspy.Predict("task -> output")

    def forward(self, task):
        return dspy.Prediction(answers=[self.guess(task=task).output])


@pytest.fixture
def plain_lm(monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    return lambda server, **more: dspy.LM("hosted_vllm/m", api_base=server.url, cache=False, **more)


def test_steps_send_what_the_plan_sends_and_report_the_same_bill(serve):
    server = serve(SCRIPT)
    with dspy.context(lm=server.models().lm("scripted", "text"), trace=[]):
        own = HypothesisSearch()(task=REVERSE)
        traced = [step[0].signature for step in dspy.settings.trace]
    assert Counter(server.steps) == {"propose": 3, "summarize": 1, "implement": 4, "repair": 1}
    assert (own.status, own.answers, own.calls) == ("verified", ["olleh"], 9)
    assert traced == [step.signature for step in (abduce.Propose, abduce.Summarize, abduce.Repair)]

    options = {"hypotheses": 3, "filter": "summarize", "keep": 2, "programs": 2, "repairs": 1}
    planned = Solver(plan([source("hypothesis", **options)]), Runtime(server.models()))
    assert planned(task=REVERSE).cost_usd == own.cost_usd
    assert len(server.requests) == 9


def test_every_call_is_in_some_candidates_cost(serve):
    result = run(HypothesisSearch(), REVERSE, Runtime(serve(SCRIPT).models()))
    assert sum(item.cost.usd for item in result.candidates) == pytest.approx(result.cost_usd)


def test_a_step_called_twice_in_one_run_draws_new_samples(serve):
    class Twice(dspy.Module):
        def __init__(self):
            self.write = abduce.Write(n=2)

        def forward(self, task):
            made = self.write(task=task).candidates + self.write(task=task).candidates
            return dspy.Prediction(candidates=made)

    server = serve(RIGHT)
    assert run(Twice(), REVERSE, Runtime(server.models())).support(0) == (4, 4)
    assert len(server.requests) == 4


def test_calls_made_through_dspy_parallel_belong_to_the_run(serve):
    class Both(dspy.Module):
        def __init__(self):
            self.plain, self.write = Plain(), abduce.Write()

        def forward(self, task):
            pairs = [(self.plain, {"task": task}), *[(self.write, {"task": task})] * 2]
            return dspy.Parallel(num_threads=3, disable_progress_bar=True)(pairs)[0]

    server = serve(lambda request: RIGHT if request.step == "write" else "<output>x</output>")
    assert run(Both(), REVERSE, Runtime(server.models())).calls == len(server.requests) == 3


def test_a_plain_predictor_is_cached_billed_and_capped_even_with_its_own_lm(serve, plain_lm):
    server, program = serve("<output>olleh</output>"), Plain()
    result = run(program, REVERSE, Runtime(server.models()))
    assert (result.answers, result.calls) == (["olleh"], 1)
    assert result.candidates[0].cost.usd == result.spent_usd > 0
    assert "cba" in server.requests[0].text and "hello" in server.requests[0].text
    assert run(program, REVERSE, Runtime(server.models())).spent_usd == 0
    assert run(program, REVERSE, Runtime(server.models(), repeat=1)).spent_usd > 0

    program.guess.lm = dspy.LM("openai/gpt-4o-mini", api_base=server.url, api_key="k")
    assert isinstance(run(program, REVERSE, Runtime(server.models(0))).halt, BudgetError)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("returned", "attempts"),
    [
        (["olleh"], [["olleh"]]),
        (dspy.Prediction(answers=[None]), [[]]),
        (dspy.Prediction(answers=[]), [[]]),
        (dspy.Prediction(answers=[7]), [[]]),
        (dspy.Prediction(attempts=[["a", "b", "c"]]), [["a", "b"]]),
    ],
)
def test_what_a_program_may_return(returned, attempts):
    assert run(lambda task: returned, REVERSE, Runtime()).attempts == attempts


@pytest.mark.parametrize("returned", ["olleh", dspy.Prediction(output="olleh"), None])
def test_anything_else_is_refused(returned):
    with pytest.raises(InputError, match="answers"):
        run(lambda task: returned, REVERSE, Runtime())


def test_a_subclass_is_what_runs(serve):
    class Shouting(Solver):
        def forward(self, task):
            result = super().forward(task)
            result.answers = [text.upper() for text in result.answers]
            return result

    chosen = Shouting(plan([source("code")]))
    result = abduce.solve(REVERSE.train, ["hello"], plan=chosen, config=serve(RIGHT).config())
    assert (result.attempts, result.calls) == ([["OLLEH"]], 1)


class TestSwappedPredictors:
    def solver(self, server):
        return Solver(plan([source("code")], [source("code")]), Runtime(server.models()))

    def test_chain_of_thought(self, serve):
        server = serve(f"reasoning: Each is flipped.\n\n{RIGHT}")
        solver = self.solver(server)
        solver.prompts.write = dspy.ChainOfThought(abduce.Write.signature)
        result = solver.deepcopy()(task=REVERSE)
        assert (result.status, result.chain[0][2].reasoning) == ("verified", "Each is flipped.")
        assert all("reasoning:" in request.text for request in server.requests)
        assert [name for name, _ in solver.named_predictors()] == ["prompts.write.predict"]
        with pytest.raises(InputError, match=r"solver\.save"):
            Artifact.of(solver)

    def test_added_fields(self, serve):
        server = serve(f"confidence: 0.75\n{RIGHT}")
        solver = self.solver(server)
        predictor = solver.prompts.write
        predictor.signature = predictor.signature.append(
            "confidence", dspy.OutputField(desc="from 0 to 1"), float
        ).append("style", dspy.InputField(default="one line"))
        assert solver(task=REVERSE).chain[0][2].confidence == 0.75
        assert "style: one line" in server.requests[0].text
        assert "confidence: from 0 to 1" in server.requests[0].text

    @pytest.mark.parametrize("signature", ["puzzle -> program", "task -> code"])
    def test_a_signature_of_plain_strings(self, serve, signature):
        solver = self.solver(serve(RIGHT))
        solver.prompts.write = dspy.Predict(signature)
        assert solver(task=REVERSE).status == "verified"

    def test_a_predictor_in_place_of_a_whole_step(self, serve):
        listed = "<hypotheses><item>Flip it.</item></hypotheses>"
        server = serve(lambda request: RIGHT if request.step == "implement" else listed)
        solver = Solver(plan([source("hypothesis")]), Runtime(server.models()))
        solver.channels[0].propose = dspy.Predict("task -> hypotheses: list[str]")
        result = solver(task=REVERSE)
        assert (result.status, result.lead.hypothesis, result.calls) == ("verified", "Flip it.", 2)


class TestOwnLMs:
    PLAN = plan([source("code", repairs=1)])

    @pytest.mark.parametrize("metered", [False, True])
    def test_one_predictors_lm_serves_that_step_only(self, serve, plain_lm, metered):
        usual, special = serve(WRONG), serve(RIGHT)
        solver = Solver(self.PLAN, Runtime(usual.models() if metered else None))
        solver.prompts.repair.lm = plain_lm(special)
        with dspy.context(lm=plain_lm(usual)):
            assert solver(task=REVERSE).status == "verified"
        assert (usual.steps, special.steps) == (["write"], ["repair"])

    def test_set_lm_on_a_channel_and_on_a_loaded_program(self, serve, plain_lm):
        configured, chosen = serve(WRONG), serve(RIGHT)
        channel = abduce.programs.channels.CodeChannel(samples=1)
        channel.set_lm(plain_lm(chosen))
        assert channel(task=REVERSE).candidates[0].verified
        loaded = abduce.load(plan([source("code", model="*")]), config=configured.config())
        loaded.set_lm(plain_lm(chosen))
        assert loaded(task=REVERSE).status == "verified"
        assert not configured.requests

    @pytest.mark.parametrize("swapped", [False, True])
    @pytest.mark.parametrize("make", [lambda: Solver("program-only"), HypothesisSearch])
    def test_a_saved_program_holds_no_key(self, serve, plain_lm, make, swapped):
        server, program = serve(SCRIPT | {"write": RIGHT}), make()
        if swapped and isinstance(program, Solver):
            program.prompts.write = dspy.ChainOfThought(abduce.Write.signature)
        program.set_lm(plain_lm(server, api_key="sk-canary"))
        program.save("saved", save_program=True, modules_to_serialize=[])
        assert b"sk-canary" not in Path("saved/program.pkl").read_bytes()
        assert program.deepcopy().get_lm().kwargs["api_key"] == "sk-canary"

    def test_a_saved_solver_runs_again_on_its_models(self, serve):
        abduce.load(self.PLAN, config=serve(RIGHT).config()).save("saved", save_program=True)
        assert dspy.load("saved", allow_pickle=True)(task=REVERSE).status == "verified"


def test_twenty_acalls_overlap_and_share_one_cap(serve):
    usage = {"prompt_tokens": 100, "completion_tokens": 1000}
    server = serve(Reply(answer("x"), usage=usage), latency=0.5)
    solver = Solver(plan([source("text")]), Runtime(server.models(budget=0.06)))

    async def twenty():
        tasks = (replace(REVERSE, test=(str(number),)) for number in range(20))
        return await asyncio.gather(*(solver.acall(task=task) for task in tasks))

    results = asyncio.run(twenty())
    assert 0.05 < sum(result.spent_usd for result in results) <= 0.06
    assert {type(result.halt) for result in results} == {type(None), BudgetError}
    assert server.most_at_once > 6


def test_a_cancelled_acall_buys_no_further_stage(serve):
    server = serve(WRONG, latency=0.3)
    solver = Solver(plan([source("code")], [source("code")]), Runtime(server.models()))

    async def cancel():
        solving = asyncio.create_task(solver.acall(task=REVERSE))
        while not server.requests:
            await asyncio.sleep(0.01)
        solving.cancel()

    asyncio.run(cancel())
    time.sleep(1)
    assert len(server.requests) == 1


def test_a_step_alone_raises_when_nothing_could_be_bought(serve):
    with dspy.context(lm=serve(RIGHT).models(0).lm("scripted")), pytest.raises(BudgetError):
        abduce.Propose(n=2)(task=REVERSE)


def test_every_step_sees_the_context(serve):
    replies = SCRIPT | {"answer": in_turn(answer("a"), answer("b")), "judge": "FIRST: A"}
    server = serve(replies | {"write": WRONG, "explore": WRONG, "decompose": WRONG})
    hypothesis = source("hypothesis", hypotheses=2, filter="summarize", decompositions=1, repairs=1)
    sources = [hypothesis, source("code"), source("code", tool=True), source("text", samples=2)]
    chosen = plan(sources, by="judge")
    abduce.solve(REVERSE.train, ["x"], plan=chosen, config=server.config(), context="Part codes.")
    assert len(set(server.steps)) == 9
    assert all("Part codes." in request.text for request in server.requests)


def test_programs_differ_by_settings_prompts_and_class():
    reworded = HypothesisSearch()
    reworded.propose.predictor.signature = abduce.Propose.signature.with_instructions("Guess.")
    programs = [HypothesisSearch(), HypothesisSearch(4), reworded, Plain(), Solver()]
    assert len({str(identity(program)) for program in programs}) == len(programs)
    assert identity(HypothesisSearch()) == identity(HypothesisSearch())
