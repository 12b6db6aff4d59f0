import gc
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import abduce
from abduce.search import synthesize
from abduce.search import value as value_search
from abduce.tasks import make_task

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)
LISTS = [[3, 1, 4, 1], [10, -2, 7], [5, 9, 2, 6, 5], [8, 3]]


@pytest.mark.parametrize(
    ("inputs", "rule"),
    [
        (LISTS, sorted),
        (LISTS, lambda items: sorted(set(items), reverse=True)),
        (LISTS, lambda items: [3 * item - 1 for item in items]),
        (LISTS, lambda items: [sum(items[: end + 1]) for end in range(len(items))]),
        ([2, 5, 11, 40], lambda number: number**2 + 1),
        ([{"it's": items, "n": 0} for items in LISTS], lambda record: sum(record["it's"])),
    ],
)
def test_a_short_chain_of_steps_is_found_and_generalises(inputs, rule):
    *shown, unseen = inputs
    result = abduce.solve([(value, rule(value)) for value in shown], [unseen])
    assert (result.status, result.answers) == ("verified", [rule(unseen)])


def test_rules_that_the_examples_cannot_tell_apart_are_doubt():
    best, *rivals = synthesize(make_task([([1, 2], 2), ([3, 7], 7), ([0, 5], 5)], [[9, 1], [1, 9]]))
    assert rivals
    assert best.sure[0] is False


def test_a_long_rule_for_lists_takes_more_examples_to_be_sure():
    chance = random.Random(0)
    *lists, unseen = [chance.sample(range(100), chance.randint(4, 9)) for _ in range(13)]
    examples = [(items, [3, *sorted(items), 41]) for items in lists]
    verdicts = [synthesize(make_task(examples[:count], [unseen]))[0].sure for count in (5, 12)]
    assert verdicts == [(False,), (True,)]


def test_two_points_are_no_evidence_of_a_line():
    assert synthesize(make_task([(1, 17), (2, 40)], [3])) == []


def test_a_factor_that_changes_only_one_example_is_a_slip():
    examples = [({"n": n}, 3371 if n == 3373 else n) for n in (131, 48, 702, 3373, 15)]
    assert [rule.odd for rule in synthesize(make_task(examples, [{"n": 9000}]))] == [3]


def test_a_field_that_was_null_whenever_it_was_dropped_is_doubt():
    def is_sure(phones):
        records = [{"a": at, "b": at * 7 % 5, "c": -at, "phone": n} for at, n in enumerate(phones)]
        kept = [{key: record[key] for key in "abc"} for record in records]
        task = make_task([*zip(records[:3], kept, strict=False)], records[3:])
        return synthesize(task)[0].sure == (True,)

    assert is_sure(["12", "34", "56", "78"])
    assert not is_sure([None, None, None, "78"])


@pytest.mark.parametrize("was_on", [True, False])
def test_the_garbage_collector_is_left_as_it_was(was_on, request):
    request.addfinalizer(gc.enable if gc.isenabled() else gc.disable)
    gc.enable() if was_on else gc.disable()
    assert synthesize(make_task([(items, items[::-1]) for items in LISTS], []))
    assert gc.isenabled() == was_on


def assert_learned(rule, inputs, shown):
    task = make_task(
        [(value, rule(value)) for value in inputs[:shown]], inputs[shown:], kind="value"
    )
    best, namespace = synthesize(task)[0], {}
    exec(best.program, namespace)
    assert [*map(namespace["transform"], task.test)] == [*map(rule, task.test)], best.program
    assert len(best.program.splitlines()) <= 16


def order(number, note, *items):
    fields = [{"sku": sku, "kind": kind, "count": count} for sku, kind, count in items]
    return {"id": number, "items": fields} | ({"note": {"text": note}} if note else {})


ORDERS = [
    order(71, "by noon", ("ax", "toy", 4), ("bell", "tool", 9), ("cup", "toy", 2)),
    order(15, None, ("drum", "food", 7), ("egg", "toy", 11), ("fig", "food", 3), ("go", "tool", 5)),
    order(402, "it's {0}", ("hat", "tool", 8), ("ink", "toy", 6)),
    order(9, None, ("jam", "toy", 1), ("kit", "food", 30), ("lid", "toy", 12)),
    order(33, "fragile", ("mop", "tool", 2)),
]


@pytest.mark.parametrize(
    "rule",
    [
        lambda o: {"key": {"n": str(o["id"])}, "note": o.get("note", {}).get("text", "none")},
        lambda o: {key: value for key, value in o.items() if key != "items"} | {"v": 2},
        lambda o: {item["sku"]: item["count"] for item in o["items"] if item["kind"] == "toy"},
        lambda o: [item["sku"] for item in sorted(o["items"], key=lambda item: -item["count"])],
        lambda o: {"units": sum(item["count"] for item in o["items"]), "n": len(o["items"])},
        lambda o: dict(Counter(item["kind"] for item in o["items"])),
        lambda o: ",".join(f"{item['sku']}={item['kind']}" for item in o["items"]),
        lambda o: {"toys": sum(item["count"] for item in o["items"] if item["kind"] == "toy")},
        lambda o: sum(item["kind"] == "toy" for item in o["items"]),
    ],
)
def test_records_are_reshaped(rule):
    assert_learned(rule, ORDERS, 3)


@pytest.mark.parametrize(
    "rule",
    [
        lambda x: [*x[:2], 41, *x[2:]],
        lambda x: [x[-1], *x[1:-1], x[0]],
        lambda x: x[: len(x) // 2],
        lambda x: [n // 3 for n in x],
        lambda x: [n - min(x) for n in x],
        lambda x: [n for n in x if n > x[0]],
        lambda x: [part for at, n in enumerate(x) for part in (at, n)],
        lambda x: x[::-1] if x[0] % 2 else x,
        lambda x: sorted(x, key=lambda n: n // 10),
        lambda x: [at for at, n in enumerate(x) if n % 2][::-1],
        lambda x: [part for n in x for part in ([n, 0] if n % 2 else [n])],
        lambda x: [part for pair in zip(sorted(x), x[::-1], strict=True) for part in pair],
    ],
)
def test_functions_of_lists_of_numbers_are_found(rule):
    chance = random.Random(3)
    assert_learned(rule, [chance.sample(range(100), chance.randint(3, 9)) for _ in range(14)], 8)


def test_the_work_may_run_out_at_any_point():
    examples = [(items, [(7 * n + at) % 23 for at, n in enumerate(items)][::-1]) for items in LISTS]
    for step in range(1, 80):
        assert value_search.synthesize(make_task(examples), step / 20_000) == []


@given(st.lists(st.tuples(JSON, JSON), min_size=1, max_size=3))
@settings(max_examples=8)
def test_whatever_is_found_for_any_json_reproduces_the_examples(pairs):
    task = make_task(pairs, kind="value", allow_contradictions=True)
    for rule in value_search.synthesize(task, effort=0.04):
        exec(rule.program, namespace := {})
        key = task.kind.key
        assert [key(namespace["transform"](x)) for x, _ in pairs] == [key(y) for _, y in pairs]
