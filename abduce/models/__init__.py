"""From config to `dspy.BaseLM`s that share one cache and one budget."""

from typing import TYPE_CHECKING

from abduce.lazy import on_first_use

if TYPE_CHECKING:
    from abduce.models.budget import Budget as Budget
    from abduce.models.config import ROLES as ROLES
    from abduce.models.config import Config as Config
    from abduce.models.config import ModelConfig as ModelConfig
    from abduce.models.config import load_config as load_config
    from abduce.models.failures import CallFailed as CallFailed
    from abduce.models.lm import MeteredLM as MeteredLM
    from abduce.models.lm import Receipt as Receipt
    from abduce.models.lm import listening as listening
    from abduce.models.lm import origin_of as origin_of
    from abduce.models.lm import receipt_of as receipt_of
    from abduce.models.lm import why_unfinished as why_unfinished
    from abduce.models.profile import Profile as Profile
    from abduce.models.roster import Models as Models
    from abduce.models.tokens import estimate_tokens as estimate_tokens

# Imported on first use, so that the modules here that need no DSPy can be used without it.
_HOMES = {
    "Budget": "budget",
    "ROLES": "config",
    "Config": "config",
    "ModelConfig": "config",
    "load_config": "config",
    "CallFailed": "failures",
    "MeteredLM": "lm",
    "Receipt": "lm",
    "listening": "lm",
    "origin_of": "lm",
    "receipt_of": "lm",
    "why_unfinished": "lm",
    "Profile": "profile",
    "Models": "roster",
    "estimate_tokens": "tokens",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
