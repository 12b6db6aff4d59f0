"""The model that rewrites instructions."""

from typing import Any

from abduce.errors import ProviderError, StoppedError
from abduce.models import CallFailed, MeteredLM
from abduce.optimize.compiling.trials import Stop


class Reflector(MeteredLM):
    """A call that may work later stops the optimizer, which would otherwise go on without it."""

    def __init__(self, lm: MeteredLM) -> None:
        self.__dict__.update(vars(lm))

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().__call__(*arguments, **options)
        except StoppedError as stopped:
            raise Stop(stopped) from None
        except CallFailed as failure:
            if failure.transient:
                raise Stop(ProviderError(str(failure))) from None
            raise
