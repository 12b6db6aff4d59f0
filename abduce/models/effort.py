"""How hard a model is asked to think, in the words that its provider takes."""

import re
from dataclasses import dataclass
from typing import Any

from abduce.dspy_private import EFFORT_THINKING_BUDGETS, anthropic_adaptive_class
from abduce.models.catalog import Facts
from abduce.models.config import EFFORTS, Effort

MIN_CLAUDE_BUDGET = 1024
MIN_GEMINI_PRO_BUDGET = 128
MAX_GEMINI_FLASH_BUDGET = 24_576

_GEMINI_WITH_BUDGETS = re.compile(r"gemini-[12]\.")


@dataclass(frozen=True)
class Thinking:
    """What one model can do. `facts` are its maker's; with none, it is sent what was asked."""

    model: str
    facts: Facts

    @property
    def is_possible(self) -> bool:
        return bool(self.facts.get("supports_reasoning", not self.facts))

    @property
    def takes_budget(self) -> bool:
        """Whether it is one of the older Claude models, which take tokens and not a level."""
        is_adaptive = self.facts.get("supports_adaptive_thinking")
        return self._is_claude and not (is_adaptive or anthropic_adaptive_class(self.model))

    def for_grids(self, limit: int | None) -> Effort | None:
        """The effort for a model that would not think unless asked; None for all others."""
        facts = self.facts
        if not facts.get("supports_reasoning"):
            return None
        if self._is_claude:
            thinks = facts.get("thinking_always_on") or facts.get("thinking_on_by_default")
            has_room = not self.takes_budget or claude_budget("high", limit) >= MIN_CLAUDE_BUDGET
            return "high" if has_room and not thinks else None
        is_idle = facts.get("default_reasoning_effort") == "none" or "flash-lite" in self.model
        return "medium" if is_idle else None

    def nearest(self, effort: Effort) -> Effort | None:
        """The model's highest level that is no more than `effort`, or else its lowest."""
        if not self.is_possible:
            return None
        levels = [level for level in EFFORTS if self._has(level)]
        lower = [level for level in levels if EFFORTS.index(level) <= EFFORTS.index(effort)]
        # Whoever asks for a little thinking does not ask for none.
        lower = [level for level in lower if level != "off" or effort == "off"]
        return lower[-1] if lower else next(level for level in levels if level != "off")

    def claude_fields(self, effort: Effort, limit: int | None) -> dict[str, Any]:
        if effort == "off":
            is_new = self.facts.get("supports_between_tools_thinking")
            return {"thinking": {"type": "between_tools" if is_new else "disabled"}}
        if self.takes_budget:
            return {"thinking": {"type": "enabled", "budget_tokens": claude_budget(effort, limit)}}
        return {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}

    def gemini_fields(self, effort: Effort) -> dict[str, Any]:
        config: dict[str, Any] = {"thinkingLevel": effort}
        if _GEMINI_WITH_BUDGETS.search(self.model):
            budget = 0 if effort == "off" else EFFORT_THINKING_BUDGETS[effort]
            if "pro" in self.model:
                config = {"thinkingBudget": max(budget, MIN_GEMINI_PRO_BUDGET)}
            else:
                config = {"thinkingBudget": min(budget, MAX_GEMINI_FLASH_BUDGET)}
        return {"generationConfig": {"thinkingConfig": config}}

    @property
    def _is_claude(self) -> bool:
        return "claude" in self.model

    def _has(self, level: Effort) -> bool:
        facts, name = self.facts, "none" if level == "off" else level
        if listed := facts.get("reasoning_effort_levels"):
            return name in listed
        stated = facts.get(f"supports_{name}_reasoning_effort")
        is_basic = level in ("low", "medium", "high") and stated is not False
        if self.takes_budget or _GEMINI_WITH_BUDGETS.search(self.model):
            return True
        if self._is_claude and level == "off":
            can_stop = not facts.get("thinking_always_on")
            return can_stop or bool(facts.get("supports_between_tools_thinking"))
        if self._is_claude and not facts:
            return level != "minimal"
        is_described = any(key.endswith("_reasoning_effort") for key in facts)
        if is_described or self._is_claude or "gemini" in self.model:
            return is_basic or bool(stated)
        return True


def claude_budget(effort: Effort, limit: int | None) -> int:
    """The limit covers thinking and answer, so a quarter of it is left for the answer."""
    budget = int(EFFORT_THINKING_BUDGETS[effort])
    return min(budget, limit * 3 // 4) if limit else budget
