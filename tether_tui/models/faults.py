"""Classifies a server's error. Servers disagree on status codes, so the message is checked first."""

import json
import re
import shlex
from dataclasses import dataclass, replace
from typing import Any

from tether_tui.core.chat import Json
from tether_tui.core.text import one_line
from tether_tui.models.base import ContextOverflow, ModelError, ToolsUnsupported
from tether_tui.models.payload import count_at, dig, objects_at, text_at
from tether_tui.models.spec import EMBEDDED, Target, is_local

_LOAD_FAILED = re.compile(
    r"(failed|unable|not able) to load|error loading|load(ing)? failed|requires more system memory|"
    r"out of memory|insufficient (system )?(memory|resources)|unknown model architecture|"
    r"process (has )?(terminated|exited|been killed)|signal: killed"
)
_NO_TOOLS = re.compile(
    r"\b(not?|n't)\b[\w ]{0,40}supports? (tool|function)|"
    r"enable-auto-tool-choice|tool-call-parser|requires --jinja|"
    r"(tools?|functions?)( use| calls?| calling)? (is |are )?(not |un)supported|"
    r"(unsupported|unknown|unrecognized) [a-z ]{1,30}:? .?tools"
)
_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit|overflow)|n_ctx|max_model_len|maximum model length|"
    r"(prompt|input) (is )?too long|too many (input )?tokens|token count.{0,30}exceeds"
)
_WINDOW = re.compile(
    r"(?:n_ctx|max_model_len|(?:context|model) (?:length|size|window))"
    r"(?: is| of| only|[ :=(]){1,6}(\d{2,9})\b"
)
_NO_MODEL = re.compile(r"model.{0,200}(not.found|does not exist)|(unknown|invalid|no such) model")
_CALL = r"(tool|function)[ _-]?(call|use)s?"
_BAD_CALL = re.compile(
    rf"(pars(e|ing)|malformed|invalid|unparse?able)[ _](\w+ ){{0,2}}{_CALL}(?![a-z]|.id)|"
    rf"{_CALL}[ _](\w+ ){{0,3}}(failed|malformed|invalid|not valid|could not be parsed)|"
    r"failed.generation|failed to call a function|failed to parse input at|xml syntax error"
)
_ABOUT_THE_REQUEST = re.compile(r"\b(messages|tools)[\[.]\d")
_NO_CREDIT = re.compile(r"insufficient.(quota|balance|credits)|credit balance")
_BAD_KEY = re.compile(r"api.key (is )?(not valid|invalid|expired)|pass a valid api key")
_REPLY_LIMIT = re.compile(r"max_(completion_)?tokens\W{0,3}must be")
_WAIT = re.compile(r"(?:retry|try again|wait)[a-z\W_]{0,24}?((?:\d[\d.]{0,20} ?[a-z]+ ?){1,3})")
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|milli|[hms](?![a-z])|hour|min|sec)")
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hour": 3600}
_STARTERS = {
    "ollama": "ollama serve",
    "llamacpp": "llama-server -m MODEL.gguf -c 16384",
    "lmstudio": "lms server start",
    "vllm": "vllm serve MODEL",
}
_READ_ITS_LOG = "Look at the server's log, or run `tether doctor`."


class TemporaryError(ModelError):
    """The same request may succeed later. `wait` is the pause that the server asked for."""

    def __init__(self, cause: str, remedy: str = _READ_ITS_LOG, wait: float = 0.0) -> None:
        super().__init__(cause, remedy)
        self.wait = wait


class Unreachable(TemporaryError):
    pass


class ConnectionLost(TemporaryError):
    pass


class EmptyAnswer(TemporaryError):
    """A 200 with nothing in it, which is how LM Studio refuses a prompt that is too long."""


class BadRequest(ModelError):
    """The server refuses the request as it is. `words` may name the field at fault."""

    def __init__(self, cause: str, words: str) -> None:
        super().__init__(cause, _READ_ITS_LOG)
        self.words = words


class MalformedCall(ModelError):
    """The model wrote a call that the server could not read. `written` is its text, if the server says."""

    def __init__(self, cause: str, reason: str, written: str) -> None:
        super().__init__(cause, _READ_ITS_LOG)
        self.reason = reason
        self.written = written


class StillLoading(ModelError):
    pass


class LoadFailed(ModelError):
    pass


class NotFound(ModelError):
    """The server does not have the model, or does not have this API at this address."""


@dataclass(frozen=True)
class HttpResponse:
    status: int
    """0 when the server took the connection and gave no usable response."""
    body: Any = None
    """Its JSON, or else its text."""
    retry_after: float = 0.0

    @property
    def ok(self) -> bool:
        return self.status == 200 and isinstance(self.body, dict) and not self.body.get("error")

    @property
    def error(self) -> Any:
        """The part of the body that describes the error. Gemini wraps its body in a list."""
        body = self.body[0] if isinstance(self.body, list) and self.body else self.body
        return dig(body, "error") or body

    @property
    def message(self) -> str:
        error = self.error
        # A validation error lists each problem with its place, beside a copy of the request.
        problems = objects_at(error, "detail") or objects_at(error, "message", "detail")
        listed = "; ".join(f"{each.get('loc')}: {each.get('msg')}" for each in problems)
        said = listed or text_at(error, "message") or text_at(error, "detail") or str(error or "")
        # OpenRouter passes on the words of the provider behind it.
        return f"{said} {text_at(error, 'metadata', 'raw')}".strip()

    @property
    def wait(self) -> float:
        """The pause that the server asks for, in a header or anywhere in the body."""
        text = self.body if isinstance(self.body, str) else json.dumps(self.body)
        named = (_DURATION.findall(phrase) for phrase in _WAIT.findall(text[:8000].lower()))
        waits = (sum(float(count) * _SECONDS[unit] for count, unit in parts) for parts in named)
        return max([self.retry_after, *waits])

    @property
    def is_loading(self) -> bool:
        words = self.message[:2000].lower()
        return self.status == 503 and "loading" in words and not _LOAD_FAILED.search(words)


def refusal(answer: HttpResponse, target: Target, key: str | None) -> ModelError:
    """The error for a response that is not a reply. An error inside a stream has the status 200."""
    message = answer.message
    said = one_line(_without_key(message, key), 300).rstrip(".") or "no reason given"
    status = "an error" if answer.status == 200 else answer.status
    cause = f"The server at {target.address} answered {status}: {said}."
    codes = " ".join(text_at(answer.error, field)[:100] for field in ("type", "code"))
    words = f"{message[:2000]} {codes}".lower()
    # A router has already sent its 200 when the provider behind it refuses the request.
    code = count_at(answer.error, "code") or 0
    answer = replace(answer, status=code) if answer.status == 200 and 400 <= code < 500 else answer
    param = text_at(answer.error, "param")[:100]

    # This comes first, because such a message quotes the model, and so may hold any words.
    if answer.status not in (401, 403, 429) and names_bad_call(words):
        return MalformedCall(cause, said, text_at(answer.error, "failed_generation"))
    if answer.status in (401, 403) or _BAD_KEY.search(words):
        return ModelError(cause, f"{'Check the' if key else 'Put its'} key in {target.key_variable}.")
    if answer.status == 402 or _NO_CREDIT.search(words):
        return ModelError(cause, "Add credit to the account, or choose another model with --model.")
    if answer.is_loading:
        return StillLoading(f"The server at {target.address} is still loading the model.", _READ_ITS_LOG)
    if _LOAD_FAILED.search(words):
        return LoadFailed(
            cause, "Free some memory or choose a smaller model; `tether doctor` compares the two."
        )
    if _NO_TOOLS.search(words):
        return ToolsUnsupported(cause, "Use --strategy direct, or a model that takes tools.")
    if _OVERFLOW.search(words) and not _REPLY_LIMIT.search(words):
        return ContextOverflow(cause, widen_remedy(target), _window_named(answer, words))
    if answer.status in (404, 405, 501) or _NO_MODEL.search(words) or "unexpected endpoint" in words:
        return NotFound(cause, "Check the model's name, and the address, which usually ends in /v1.")
    if answer.status in (200, 408, 429) or answer.status >= 500:
        return TemporaryError(cause, wait=answer.wait)
    return BadRequest(cause, f"{param} {message[:2000]}")


def error_in(frame: Json) -> HttpResponse | None:
    """The error that a frame of a stream reports, if it does."""
    if frame.get("error") or "error" in (frame.get("object"), frame.get("type")):
        return HttpResponse(200, frame)
    if frame.get("type") == "response.failed":
        return HttpResponse(200, frame.get("response"))
    return None


def names_bad_call(words: str) -> bool:
    """Whether an error or a finish reason blames a call that the model has just written."""
    return bool(_BAD_CALL.search(words)) and not _ABOUT_THE_REQUEST.search(words)


def _without_key(message: str, key: str | None) -> str:
    """Some servers quote the key that they reject, and this text goes into the log."""
    if not key:
        return message
    # A placeholder such as "x" must not be cut out of every word.
    return (
        message.replace(key, "[key]") if len(key) >= 8 else re.sub(rf"\b{re.escape(key)}\b", "[key]", message)
    )


def _window_named(answer: HttpResponse, words: str) -> int | None:
    named = _WINDOW.search(words) or re.search(r"tokens > (\d{2,9}) maximum", words)
    return count_at(answer.error, "n_ctx") or (int(named[1]) if named else None)


def unreachable(target: Target) -> Unreachable:
    if target.provider in EMBEDDED:
        return Unreachable("The embedded server has stopped.", "Free some memory, or lower --context.")
    cause = f"Nothing answers at {target.address}."
    if target.at_provider:
        return Unreachable(cause, "Check the network, and HTTPS_PROXY if you need a proxy.")
    starter = _STARTERS.get(target.provider)
    if starter and is_local(target.address):
        return Unreachable(cause, f"Start the server with `{starter}`, or give its address with --base-url.")
    return Unreachable(cause, "Start the server, or give its address with --base-url.")


def incomplete(target: Target, *, empty: bool) -> TemporaryError:
    if empty:
        return EmptyAnswer(
            f"The server at {target.address} sent an empty reply.",
            "Check that the address ends in /v1, and that the model's window holds the prompt.",
        )
    return TemporaryError(f"The server at {target.address} ended its stream before the reply was complete.")


def declined(why: str) -> ModelError:
    cause = f"The provider declined the request. {one_line(why, 300)}".strip()
    return ModelError(cause, "Reword the goal, or choose another model with --model.")


def widen_remedy(target: Target) -> str:
    remedies = {
        "ollama": f"Give the model a larger window: `tether setup --model {shlex.quote(target.name)}`.",
        "llamacpp": "Start llama-server with a larger window: -c 16384.",
        "lmstudio": "Load the model with a larger window: `lms load --context-length 16384`.",
        "vllm": "Start vLLM with a larger --max-model-len.",
        "gguf": "Ask for a larger window with --context.",
        "hf": "Ask for a larger window with --context.",
    }
    return remedies.get(
        target.provider, f"{'Choose a' if target.at_provider else 'Load the'} model with a larger window."
    )
