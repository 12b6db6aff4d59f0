"""What an abduce.toml may do when it was only found in the folder, perhaps among downloads."""

from abduce.errors import InputError
from abduce.models.endpoint import THROUGH_DSPY, Endpoint
from abduce.models.prices import Prices

UNCONFIRMED_PRICE = "set a price that no table confirms, on which the budget relies"


def needs_trust(name: str, endpoint: Endpoint) -> list[str]:
    """What the model's config would do beyond its provider's own address, key and price.

    A server on this machine that gets nothing from the environment needs no trust.
    """
    config = endpoint.config
    is_through_dspy = endpoint.route == THROUGH_DSPY
    # DSPy might add a cloud's credentials to a request, wherever it goes.
    is_private = endpoint.is_local and not is_through_dspy
    is_moved = bool(config.api_base) and not endpoint.is_home
    is_usual_key = config.api_key_env in endpoint.usual_keys and not is_moved
    variables = [config.api_key_env] if config.api_key_env and not is_usual_key else []
    variables += config.header_variables
    needs = [f"send {variable} to {endpoint.address}" for variable in variables]
    if is_private:
        return needs
    if is_moved or "://" in config.model:
        needs.append(f"send your data to {config.api_base or config.model}")
    if config.headers or config.extra_body:
        needs.append("add its own headers or fields to requests")
    if "/" in name and name != config.model:
        needs.append(f"call {config.model} when you ask for {name}")
    if config.price and not is_price_confirmed(endpoint):
        needs.append(UNCONFIRMED_PRICE)
    return needs


def refusal(name: str, needs: list[str], path: object) -> InputError:
    return InputError(
        f"{path} was found in this folder, and its model {name} would {'; '.join(needs)}. "
        "If you wrote or have read that file, run `abduce trust`, or name it with --config"
    )


def is_price_confirmed(endpoint: Endpoint) -> bool:
    """Whether the config's price is at least that of the tables."""
    listed, given = Prices.listed(endpoint.provider, endpoint.model), endpoint.config.price
    if not (listed and given):
        return False
    rates = listed.charged[0].model_dump()
    return all(rate >= (rates[name] or 0) for name, rate in given if rate is not None)
