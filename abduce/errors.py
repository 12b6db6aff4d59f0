"""The errors that users see. Each message names its cause and, where there is one, the fix."""


class AbduceError(Exception):
    """Printed by the command line as one message, with `exit_status` and no traceback."""

    exit_status = 2


class InputError(AbduceError, ValueError):
    """A task, file, plan, option or config cannot be used as given."""


class NoRuleError(AbduceError):
    """No rule fits the examples."""

    exit_status = 1


class DoubtError(AbduceError):
    """A table was written with rows in doubt, and the user asked for that to count as failure."""

    exit_status = 4


class StoppedError(AbduceError):
    """Work cannot go on for now. What was paid for is kept, so the same command resumes it."""

    exit_status = 3


class BudgetError(StoppedError):
    """The next call does not fit in what is left of the budget."""


class ProviderError(StoppedError):
    """A model cannot be used: a bad key, no credit, an unknown name or an unreachable server."""


class StorageError(StoppedError):
    """The cache or the ledger cannot be read or written."""

    exit_status = 2
