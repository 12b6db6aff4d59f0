"""The text synthesizer: from a string, or a row of strings, to a string."""

from abduce.search.rule import Rule
from abduce.search.source import standalone
from abduce.search.text.concat import Concatenation, Effort
from abduce.search.text.term import PRIMITIVES, Op, statements
from abduce.tasks import Task


def synthesize(task: Task) -> list[Rule]:
    """The best rule, then the near-best rivals that answer some test input differently."""
    is_row = isinstance(task.train[0].input, list)
    rows = [example.input if is_row else [example.input] for example in task.train]
    probes = [value if is_row else [value] for value in task.test]
    columns = []
    for index, values in enumerate(zip(*rows, strict=True)):
        op = Op(f"row[{index}]", f"column {index + 1}", 0) if is_row else Op("text", "the text", 0)
        columns.append(op.giving(values))
        columns[-1].probed = tuple(probe[index] for probe in probes)
    outputs = tuple(example.output for example in task.train)
    search = Concatenation(columns, outputs, len(probes), Effort(500_000))
    search.deepen()
    terms = search.rules()
    terms = [term for term in terms if term.cost <= terms[0].cost + 1]
    rules: dict[object, Rule] = {}
    for term in terms:
        body = "\n    ".join([task.kind.signature(task.train[0].input) + ":", *statements(term)])
        sure = tuple(len({t.probed[i] for t in terms} - {None}) == 1 for i in range(len(probes)))
        program = standalone(body, *PRIMITIVES)
        rule = Rule(f"Write {term.words}.", program, term.cost, () if rules else sure)
        rules.setdefault(term.probed, rule)
    return list(rules.values())
