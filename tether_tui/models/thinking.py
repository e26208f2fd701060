"""How each kind of server is told how much to think. One that refuses the field goes on without it."""

from tether_tui.core.chat import Json
from tether_tui.core.settings import Think

EFFORT = {"off": "none", "low": "low", "on": "medium"}
BUDGET = {"low": 1024, "on": 4096}


def thinking_fields(provider: str, level: Think) -> Json:
    effort, enabled = EFFORT[level], level != "off"
    match provider:
        case "llamacpp":
            # It hands these to the model's chat template, which reads the one that it knows.
            values = {"enable_thinking": enabled, "reasoning_effort": effort if enabled else "low"}
            return {"chat_template_kwargs": values}
        case "vllm":
            return {"chat_template_kwargs": {"enable_thinking": enabled}, "reasoning_effort": effort}
        case "openrouter":
            return {"reasoning": {"effort": effort}}
        case "anthropic" if enabled:
            return {"thinking": {"type": "enabled", "budget_tokens": BUDGET[level]}}
        case "anthropic" | "deepseek" if not enabled:
            return {"thinking": {"type": "disabled"}}
        case _:
            return {"reasoning_effort": effort}
