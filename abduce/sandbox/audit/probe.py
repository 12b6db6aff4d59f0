"""Runs one program on inputs of our choosing, and remembers what it gave."""

import json
from collections.abc import Sequence

from abduce.sandbox.audit.nearby import leaves, neighbours, stranger
from abduce.sandbox.sandbox import Outcome, Sandbox
from abduce.tasks import Value

REPEAT_CHARACTERS = 4000
"""Inputs are repeated until they add up to so much JSON: often for names, once for grids."""
MAX_OTHERS = 12


def key(value: Value) -> str:
    return json.dumps(value, sort_keys=True)


class Probe:
    def __init__(
        self, sandbox: Sandbox, program: str, examples: Sequence[Value], as_array: bool
    ) -> None:
        self.program = program
        self.examples = examples
        """The examples' inputs."""
        self.interrupted = False
        """Whether a run failed for a reason that may not repeat."""
        self._sandbox, self._as_array = sandbox, as_array
        self._outcomes: dict[str, Outcome] = {}
        texts = (leaf for _, leaf in leaves(list(examples)) if isinstance(leaf, str))
        self._alphabet = "".join(sorted(set("".join(texts))))

    def __call__(self, given: Value) -> Outcome:
        return self.all([given])[0]

    def all(self, inputs: Sequence[Value]) -> list[Outcome]:
        names = [*map(key, inputs)]
        pairs = zip(names, inputs, strict=True)
        if new := {name: given for name, given in pairs if name not in self._outcomes}:
            self._outcomes.update(zip(new, self._run([*new.values()], afresh=True), strict=True))
        return [self._outcomes[name] for name in names]

    def near(self, given: Value, count: int) -> list[tuple[Value, Outcome]]:
        """Inputs one change away from `given` that are no example, each with its outcome."""
        inputs = [x for x in neighbours(given, count, self._alphabet) if x not in self.examples]
        return [*zip(inputs, self.all(inputs), strict=True)]

    def is_steady(self, others: Sequence[Value]) -> bool:
        """Whether, loaded once as for a table, it answers as it does when loaded for each input."""
        inputs = [*self.examples, *others[:MAX_OTHERS]]
        rounds = REPEAT_CHARACTERS // len(key(inputs))
        if rounds > 1 and not self._as_array:  # Only its default may be random.
            inputs += [stranger(inputs[0]), *neighbours(inputs[0], 2, self._alphabet)]
        pairs = zip(inputs, self.all(inputs), strict=True)
        answered = [(given, first) for given, first in pairs if not first.error]
        repeats = answered[::-1] + answered * min(rounds, 40) + answered[-1:]
        again = self._run([given for given, _ in repeats], afresh=False)
        return all(
            second == first or second.transient or second.is_timeout
            for (_, first), second in zip(repeats, again, strict=True)
        )

    def _run(self, inputs: Sequence[Value], *, afresh: bool) -> list[Outcome]:
        outcomes = self._sandbox.run(self.program, inputs, as_array=self._as_array, afresh=afresh)
        self.interrupted |= any(outcome.transient for outcome in outcomes)
        return outcomes
