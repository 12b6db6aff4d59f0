"""From config to `dspy.BaseLM`s that share one cache and one budget."""

from abduce.models.budget import Budget
from abduce.models.config import ROLES, Config, ModelConfig, load_config
from abduce.models.failures import CallFailed
from abduce.models.lm import MeteredLM, Receipt, listening, origin_of, receipt_of, why_unfinished
from abduce.models.profile import Profile
from abduce.models.roster import Models
from abduce.models.tokens import estimate_tokens

__all__ = [
    "ROLES",
    "Budget",
    "CallFailed",
    "Config",
    "MeteredLM",
    "ModelConfig",
    "Models",
    "Profile",
    "Receipt",
    "estimate_tokens",
    "listening",
    "load_config",
    "origin_of",
    "receipt_of",
    "why_unfinished",
]
