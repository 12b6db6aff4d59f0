"""Parses Python source from any thread."""

import ast
import threading
import warnings

_FILENAME = "<rule>"
# Python 3.11 and 3.12 count the depth of all trees in one place, and raise SystemError if two
# threads build one at once.
_ONE_AT_A_TIME = threading.RLock()


def parse_source(source: str) -> ast.Module:
    with _ONE_AT_A_TIME:
        # Not catch_warnings, which is unsafe in threads. A model's "\d" is not the user's concern.
        warnings.filterwarnings("ignore", module=_FILENAME)
        return ast.parse(source, _FILENAME)
