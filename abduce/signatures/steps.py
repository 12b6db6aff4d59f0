"""One signature for each thing a model is asked to do.

The instructions are short on purpose: templates for how to reason lowered accuracy in the
modality-search paper. How a reply must end is said by its output type, out of an optimizer's
reach. An input's `desc` is its heading in the prompt, and an empty input is left out.
"""

import dspy
from dspy import InputField, OutputField

from abduce.signatures.outputs import Answer, Hypothesis, Move, Outline, Picture, Program, Verdict

_TESTS = "New inputs, whose outputs are not known"


class ProposeSignature(dspy.Signature):
    """Work out the rule. Describe it so exactly that someone who has not seen the examples could
    apply it to a new input."""

    puzzle: str = InputField()
    hypothesis: Hypothesis = OutputField()


class SummarizeSignature(dspy.Signature):
    """Some of the proposed rules may be wrong, and some say the same thing. Merge them into a
    short list of different rules, the most likely first. Keep each one specific and complete
    enough to program on its own."""

    puzzle: str = InputField()
    proposals: str = InputField(desc="Proposed rules")
    most: int = InputField(desc="Most rules to list")
    hypotheses: list[Hypothesis] = OutputField()


class WriteSignature(dspy.Signature):
    """Work out the rule and write it as a Python function that works on new inputs too."""

    puzzle: str = InputField()
    tests: str = InputField(desc=_TESTS, default="")
    program: Program = OutputField()


class ExploreSignature(dspy.Signature):
    """Find the rule and write it as a Python function that works on new inputs too. Until you are
    satisfied, you can run Python to study the examples or to try your function."""

    puzzle: str = InputField()
    tests: str = InputField(desc=_TESTS, default="")
    log: str = InputField(desc="Your work so far", default="")
    runs_left: int = InputField(desc="Runs left")
    move: Move = OutputField()


class DecomposeSignature(dspy.Signature):
    """Plan a program for the suggested rule as two to five small functions, each with one job."""

    puzzle: str = InputField()
    hypothesis: str = InputField(desc="Suggested rule")
    outline: Outline = OutputField()


class ImplementSignature(dspy.Signature):
    """Write the suggested rule as a Python function that works on new inputs too. Where its
    wording is unclear or does not fit the examples, follow the examples."""

    puzzle: str = InputField()
    tests: str = InputField(desc=_TESTS, default="")
    hypothesis: str = InputField(desc="Suggested rule")
    outline: str = InputField(
        desc="Build it from these functions, keeping their names, arguments and return types",
        default="",
    )
    program: Program = OutputField()


class RepairSignature(dspy.Signature):
    """Find what is wrong with the program, or with the rule behind it, and correct it. Do not add
    special cases for single examples."""

    puzzle: str = InputField()
    tests: str = InputField(desc=_TESTS, default="")
    hypothesis: str = InputField(desc="Suggested rule", default="")
    faulty: str = InputField(desc="A program that fails")
    failure: str = InputField(desc="Its first failure")
    program: Program = OutputField()


class AnswerSignature(dspy.Signature):
    """Give the output for the test input, with the rule and its evidence in the examples."""

    puzzle: str = InputField()
    picture: Picture | None = InputField(
        desc="The picture shows each input left of its output, then the test input. Use it to see "
        "the shapes: its edges may wobble, and the digits are what is exact",
        default=None,
    )
    test: str = InputField(desc="Test input")
    hypothesis: str = InputField(
        desc="Apply this rule as written, even if you doubt it", default=""
    )
    advice: str = InputField(desc="Advice", default="")
    answer: Answer = OutputField()


class JudgeSignature(dspy.Signature):
    """The candidates were made independently, and their order means nothing. Decide which answer
    to the test input is right, and which different answer is the next most likely. Check each
    line of reasoning against the examples: agreement is not proof."""

    puzzle: str = InputField()
    test: str = InputField(desc="Test input")
    candidates: str = InputField(desc="Candidates")
    verdict: Verdict = OutputField()
