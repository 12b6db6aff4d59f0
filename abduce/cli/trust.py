"""abduce trust"""

from typing import Annotated

import typer

from abduce.cli.terminal import say
from abduce.errors import InputError


def trust(
    revoke: Annotated[bool, typer.Option("--revoke", help="Take the approval back.")] = False,
) -> None:
    """Approve the abduce.toml in this folder, as it reads now.

    Until then it may use only providers' own addresses, keys and prices, and servers on this
    machine that get no key. Any change to the file needs a new approval.
    """
    from abduce.models import load_config
    from abduce.models.endpoint import Endpoint
    from abduce.models.trust import needs_trust

    config = load_config()
    if not config.path:
        raise InputError("there is no abduce.toml in this folder")
    config.set_trusted(not revoke)
    say(f"{'No longer trusted' if revoke else 'Trusted'}: {config.path}")
    for name, model in [] if revoke else config.models.items():
        try:
            for action in needs_trust(name, Endpoint.of(model)):
                say(f"  {name} may {action}")
        except InputError as error:
            say(f"  {name} cannot be called yet: {error}")
