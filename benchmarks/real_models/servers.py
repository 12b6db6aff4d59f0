"""The two models, as a config has them."""

from typing import Any

LARGE, SMALL = "smollm2-1.7b", "smollm2-360m"
BILLIONS = {LARGE: 1.7, SMALL: 0.36}
USD_A_BILLION = {"input": 0.1, "output": 0.4}
"""Per million tokens. The prices are made up, in proportion to size: only ratios are reported."""


def settings(name: str, url: str, concurrency: int) -> dict[str, Any]:
    return {
        "model": f"hosted_vllm/{name}",
        "api_base": url,
        "price": {side: round(usd * BILLIONS[name], 6) for side, usd in USD_A_BILLION.items()},
        "max_tokens": 200,
        "context": 4096,
        "concurrency": concurrency,
    }
