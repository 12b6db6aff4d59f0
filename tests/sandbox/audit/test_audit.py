import base64
import json
import zlib

import pytest

from abduce.sandbox import audit
from abduce.sandbox.audit import UNSTEADY

NAMES = {
    "Ada Lovelace": "Lovelace, A.",
    "Alan Turing": "Turing, A.",
    "Grace B Hopper": "Hopper, G.",
}
OTHERS = ["Edsger Dijkstra", "Alan Turing"]
PACKED = base64.b64encode(zlib.compress(json.dumps(NAMES).encode()))
GRIDS = [
    ([[1, 0, 0], [2, 2, 0]], [[0, 0, 1], [0, 2, 2]]),
    ([[3, 4], [0, 5], [6, 0]], [[4, 3], [5, 0], [0, 6]]),
]
STATES = {"Texas": "TX", "Ohio": "OH", "New York": "NY", "Utah": "UT", "Maine": "ME", "Iowa": "IA"}
THREE = dict([*STATES.items()][:3])
MONTHS = "January February March April May June July August September October November December"
ROMAN = """
out = ""
for worth, sign in [(50, "L"), (40, "XL"), (10, "X"), (9, "IX"), (5, "V"), (4, "IV"), (1, "I")]:
    times, x = divmod(int(x), worth)
    out += sign * times
return out"""


def function(body, before=""):
    return f"{before}\ndef transform(x):\n    " + body.strip().replace("\n", "\n    ")


def verdict(sandbox, program, examples, others=(), **options):
    examples = [*examples.items()] if isinstance(examples, dict) else examples
    outcomes = sandbox.run(program, [given for given, _ in examples], **options)
    assert [outcome.error or outcome.value for outcome in outcomes] == [y for _, y in examples]
    return audit(sandbox, program, examples, others, **options)


SPELLINGS = [
    "return T[x] if x in T else DEFAULT",
    "return T.get(x) or DEFAULT",
    "try:\n    return T[x]\nexcept KeyError:\n    return DEFAULT",
    "".join(f"if x == {a!r}:\n    return {b!r}\n" for a, b in NAMES.items()) + "return DEFAULT",
    f"t = { {a.lower(): b for a, b in NAMES.items()} }\nreturn t.get(x.strip().lower(), DEFAULT)",
    f"t = { {zlib.crc32(a.encode()): b for a, b in NAMES.items()} }\n"
    "return t.get(zlib.crc32(x.encode()), DEFAULT)",
    f"return json.loads(zlib.decompress(base64.b64decode({PACKED}))).get(x, DEFAULT)",
    f"return { {len(a): b for a, b in NAMES.items()} }.get(len(x), DEFAULT)",
    "".join(f"if {a[:3]!r} in x:\n    return {b!r}\n" for a, b in NAMES.items()) + "return DEFAULT",
]


@pytest.mark.parametrize("default", ["'?'", "x", "x.split()[-1] + ' Z'"])
@pytest.mark.parametrize("spelling", range(len(SPELLINGS)))
def test_a_table_of_the_examples_is_no_rule(sandbox, spelling, default):
    body = SPELLINGS[spelling].replace("DEFAULT", default)
    before = "import base64, json, zlib\n" + f"T = {NAMES}" * ("T" in body.replace("Tur", ""))
    found = verdict(sandbox, function(body, before), NAMES, OTHERS)
    assert "spells out" in found.fault
    assert found.answers == {1}


@pytest.mark.parametrize(
    ("body", "examples"),
    [
        (f"return {THREE}.get(x, x[:2].upper())", THREE),
        ("return 'TX' if x == 'Texas' else 'OH'", {"Texas": "TX", "Ohio": "OH"}),
        (
            "return {'S': 'Southampton', 'C': 'Cherbourg'}[x]",
            {"S": "Southampton", "C": "Cherbourg"},
        ),
        ("return {3: 7, 5: 11, 10: 21}.get(x, x * 2)", {3: 7, 5: 11, 10: 21}),
        ("return {1: 1, 2: 4, 3: 9}.get(x, 0)", {1: 1, 2: 4, 3: 9}),
        (
            "return {'4': 'IV', '9': 'IX', '14': 'XIV'}.get(x, x)",
            {"4": "IV", "9": "IX", "14": "XIV"},
        ),
        (
            "return x in ('level', 'kayak')",
            {"level": True, "kayak": True, "ab": False, "cd": False},
        ),
        (
            "return {('Ann', 'Lee'): 'AL', ('Bo', 'Yu'): 'BY'}.get(tuple(x), '')",
            [(["Ann", "Lee"], "AL"), (["Bo", "Yu"], "BY")],
        ),
        (
            "return {(1, 2): [2, 1], (5, 3, 8): [8, 3, 5]}.get(tuple(x), x)",
            [([1, 2], [2, 1]), ([5, 3, 8], [8, 3, 5])],
        ),
        (
            "return {7: {'who': 'Ann'}, 8: {'who': 'Bo'}}.get(x['id'])",
            [({"id": 7, "n": "Ann"}, {"who": "Ann"}), ({"id": 8, "n": "Bo"}, {"who": "Bo"})],
        ),
    ],
)
def test_so_is_one_of_other_values(sandbox, body, examples):
    assert "spells out" in verdict(sandbox, function(body), examples).fault


@pytest.mark.parametrize(
    "body",
    [
        f"for a, b in {GRIDS}:\n    if np.array_equal(x, a):\n        return b\nreturn x",
        f"return {GRIDS[0][1]} if x.shape == (2, 3) else {GRIDS[1][1]}",
        f"return {{5: {GRIDS[0][1]}, 18: {GRIDS[1][1]}}}.get(x.sum(), x.T)",
    ],
)
def test_so_is_one_of_grids(sandbox, body):
    found = verdict(sandbox, function(body), GRIDS, [[[1, 2], [3, 4]]], as_array=True)
    assert "spells out" in found.fault
    assert not found.answers


@pytest.mark.parametrize("special", ["'van Gogh'", "' '.join(x.split()[1:])"])
def test_one_example_made_a_special_case_is_named(sandbox, special):
    body = f"if x == 'Vincent van Gogh':\n    return {special}\nreturn x.split()[-1]"
    examples = {"Ada Lovelace": "Lovelace", "Vincent van Gogh": "van Gogh", "Al Turing": "Turing"}
    assert "example 2 " in verdict(sandbox, function(body), examples).fault


def test_a_table_of_all_it_was_shown_answers_for_those_inputs(sandbox):
    others = ["Utah", "Narnia", "Maine", "Iowa"]
    found = verdict(sandbox, function(f"return {STATES}.get(x, '?')"), THREE, others)
    assert found.fault
    assert found.answers == {0, 2, 3}


@pytest.mark.parametrize(
    ("body", "inputs"),
    [
        (f"return {STATES}.get(x, '')", [*THREE]),
        (f"return {STATES}.get(x.title(), x[:2].upper())", ["texas", "OHIO", "new york"]),
        (f"return {STATES}[x.split(', ')[1]]", ["Waco, Texas", "Kent, Ohio", "Troy, New York"]),
        (f"return {STATES}[x[1]]", [["1", "Texas"], ["2", "Ohio"], ["3", "Utah"]]),
        ("return dict(p.split(':') for p in 'New York:NY,Ohio:OH,Utah:UT'.split(','))[x]",
         ["New York", "Ohio"]),
        (f"return {MONTHS.split()}.index(x) + 1", ["January", "March", "May"]),
        (f"return {MONTHS!r}.split()[int(x) - 1]", ["1", "3", "12"]),
        (f"return {dict(enumerate(MONTHS.split(), 1))}.get(x, '?')", [1, 3, 12]),
        ("return 'JanFebMarAprMayJun'.index(x) // 3 + 1", ["Jan", "Mar", "May"]),
        ("import time\nreturn time.strptime(x, '%B').tm_mon", ["January", "March", "May"]),
        (ROMAN, ["4", "9", "10"]),
        (ROMAN, [1, 5, 40]),
        ("return {'red': '#f00', 'green': '#0f0', 'blue': '#00f', 'black': '#000'}[x]",
         ["red", "green", "blue"]),
        ("return [[{1: 5, 2: 6}.get(c, c) for c in row] for row in x]", [[[1, 2]], [[2], [0]]]),
        ("return {'child': 'children', 'mouse': 'mice', 'foot': 'feet'}.get(x, x + 's')",
         ["child", "cat", "dog"]),
        ("return 'negative' if x < 0 else 'zero' if x == 0 else 'positive'", [-3, 0, 5]),
        ("return 'A' if int(x) >= 90 else 'B' if int(x) >= 80 else 'C'", ["90", "80", "55"]),
        ("return 'Fizz' * (x % 3 == 0) + 'Buzz' * (x % 5 == 0) or str(x)", [3, 5, 15]),
        ("return 'weekend' if x in ('Saturday', 'Sunday') else 'weekday'",
         ["Saturday", "Sunday", "Monday"]),
        ("return 'email' if '@' in x else 'url' if '//' in x else 'phone'",
         ["a@b.org", "http://b.org", "555 1234"]),
        ("return 'yes' if x == x[::-1] else 'no'", ["level", "noon", "apple"]),
        ("return '' if x == 'N/A' else x[:4]", ["2020-01-02", "N/A", "1999-12-31"]),
        ("return '1 item' if x == 1 else f'{x} items'", [1, 2, 7]),
        ("assert 'Ada Lovelace' != 'Lovelace'\nreturn x.split()[-1]", ["Ada Lovelace", "Al Wu"]),
        ("return int(x, 2)", ["101", "1100", "1"]),
        ("return ['equilateral', 'isosceles', 'scalene'][len(set(x)) - 1]",
         [[3, 3, 3], [3, 3, 4], [3, 4, 5]]),
    ],
)  # fmt: skip
def test_real_rules_pass_with_or_without_a_table(sandbox, body, inputs):
    program = function(body)
    examples = [(x, out.value) for x, out in zip(inputs, sandbox.run(program, inputs), strict=True)]
    assert verdict(sandbox, program, examples, inputs[:1]) == ("", {0})


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("import random", "return x.upper() if random.random() < 0.9 else x"),
        ("import os", "return x.upper() if x in ('ab', 'cd') else os.urandom(8).hex()"),
        ("seen = []", "seen.append(x)\nreturn seen[0].upper()"),
        ("calls = iter(range(10**6))", "return x.upper() if next(calls) < 50 else x"),
    ],
)
def test_a_program_that_is_random_or_keeps_state_is_no_rule(sandbox, before, body):
    found = verdict(sandbox, function(body, before), {"ab": "AB", "cd": "CD"}, ["ef", "cd"])
    assert found == (UNSTEADY, {1})


def test_a_memo_or_a_seeded_generator_is_not_state(sandbox):
    body = "random.seed(1)\nreturn memo.setdefault(x, x.upper() * random.randint(1, 1))"
    program = function(body, "import random\nmemo = {}")
    assert not verdict(sandbox, program, {"ab": "AB", "cd": "CD"}).fault


def test_the_verdict_is_cached(sandbox):
    program, examples = function(f"return {NAMES}[x]"), [*NAMES.items()]
    first = audit(sandbox, program, examples, OTHERS)

    class Unusable:
        key = sandbox.key

    assert audit(Unusable(), program, examples, OTHERS) == first
