"""Fits a request's fields to what one server accepts, by reading the server's refusals."""

import re

from tether_tui.core.chat import Json

CONTINUE = "continue_final_message"

_ESSENTIAL = {"model", "messages", "stream", "tools", "role", "content", "tool_calls"}
_CALL_ESSENTIAL = {"id", "type", "function"}
_OTHER_NAMES = {
    "reasoning_effort": "reasoning value|thinking",
    "chat_template_kwargs": "enable_thinking",
    "stream_options": "include_usage",
    "extra_content": "thought.signature",
    "output_config.effort": "effort",
    CONTINUE: "prefill",
}
"""What servers call a field when they refuse something inside it."""
_REPLACEMENT = re.compile(r"\buse \W?(\w+_\w+)\W? instead|\b(max_\w+_tokens)\b", re.IGNORECASE)
_MISSING = re.compile(r"missing|required|must be (passed|sent|provided|included)", re.IGNORECASE)
_STAND_INS: Json = {
    "reasoning_content": "…",
    "reasoning": "…",
    # Gemini documents this value for a call that another model made.
    "extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}},
}
"""For a turn that has no reasoning of its own: it was interrupted, or another model wrote it."""


class FieldRules:
    def __init__(self) -> None:
        self._renamed: dict[str, str | None] = {}
        """Fields of the request. None means left out."""
        self._withheld: set[str] = set()
        """Fields of an assistant's message, or of its calls."""
        self._required: set[str] = set()

    def apply(self, body: Json) -> Json:
        fitted = {name: value for key, value in body.items() if (name := self._renamed.get(key, key))}
        return fitted | {"messages": [self._fit_message(message) for message in body["messages"]]}

    def refuses(self, field: str) -> bool:
        return self._renamed.get(field, field) is None

    def learn(self, refusal: str, body: Json) -> str | None:
        """Change one rule because `apply(body)` was refused, and describe the change. None if none helps."""
        if _MISSING.search(refusal) and (field := _first_named(refusal, {*_STAND_INS} - self._required)):
            self._required.add(field)
            return f"The server wants `{field}` in every turn, so turns without it get a placeholder."
        sent = {name: key for key in body.keys() - _ESSENTIAL if (name := self._renamed.get(key, key))}
        echoed = _echoed_fields(body) - self._withheld
        field = _first_named(refusal, sent.keys() | echoed)
        if field == "temperature" and "top_p" in sent and _first_named(refusal, {"top_p"}):
            field = "top_p"  # It refuses the pair, and the temperature matters more.
        if field is None:
            return None
        if field not in sent:
            self._withheld.add(field)
        elif (new := _replacement(refusal)) and sent[field] == field and new not in sent:
            self._renamed[field] = new
            return f"The server refuses `{field}`, so it is sent as `{new}` from now on."
        else:
            self._renamed[sent[field]] = None
        return _left_out(field)

    def _fit_message(self, message: Json) -> Json:
        if message["role"] != "assistant" or not (self._withheld or self._required):
            return message
        fitted = self._without_withheld(
            {key: _STAND_INS[key] for key in self._required - {"extra_content"}} | message
        )
        if calls := [self._without_withheld(call) for call in message.get("tool_calls", ())]:
            # Gemini signs only the first call of a reply.
            if "extra_content" in self._required:
                calls[0].setdefault("extra_content", _STAND_INS["extra_content"])
            fitted["tool_calls"] = calls
        return fitted

    def _without_withheld(self, fields: Json) -> Json:
        return {key: value for key, value in fields.items() if key not in self._withheld}


class OptionalFields:
    """Fields that a request can do without. `reasoning.effort` names one inside another."""

    def __init__(self) -> None:
        self._refused: set[str] = set()

    def accepted(self, options: Json) -> Json:
        fields: Json = {}
        for name, value in self._sent(options).items():
            outer, _, inner = name.partition(".")
            fields[outer] = fields.get(outer, {}) | {inner: value} if inner else value
        return fields

    def learn(self, refusal: str, options: Json) -> str | None:
        """Leave out the field that `refusal` names, and say so. None if it names none that was sent."""
        sent = self._sent(options)
        field = _first_named(refusal, {*sent, *self.accepted(options)})
        if field is None:
            return None
        self._refused |= {name for name in sent if field in (name, name.partition(".")[0])}
        return _left_out(field)

    def _sent(self, options: Json) -> Json:
        return {
            name: value for name, value in options.items() if value is not None and name not in self._refused
        }


def _left_out(field: str) -> str:
    return f"The server refuses `{field}`, so it is left out from now on."


def _echoed_fields(body: Json) -> set[str]:
    """The fields that came with earlier replies and are being sent back."""
    replies = [message for message in body["messages"] if message["role"] == "assistant"]
    in_calls = {key for message in replies for call in message.get("tool_calls", ()) for key in call}
    return ({key for message in replies for key in message} - _ESSENTIAL) | (in_calls - _CALL_ESSENTIAL)


def _first_named(refusal: str, fields: set[str]) -> str | None:
    """A refusal names the field at fault first. Later ones are suggestions, or the reason."""
    mentions = []
    for field in fields:
        spellings = [re.escape(field).replace("_", "[_.]?"), *filter(None, [_OTHER_NAMES.get(field)])]
        if found := re.search(rf"\b(?:{'|'.join(spellings)})\b", refusal, re.IGNORECASE):
            mentions.append((found.start(), -found.end(), field))
    return min(mentions)[2] if mentions else None


def _replacement(refusal: str) -> str | None:
    found = _REPLACEMENT.search(refusal)
    return found[1] or found[2] if found else None
