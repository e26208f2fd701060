"""A client of the Agent Client Protocol, version 1: JSON-RPC, one message on each line.

The official package rejects updates that it does not know and takes a second to import, so this is a
small one that ignores whatever it does not understand. It offers the agent no services: every agent
has its own tools, and Tether reads the result from the disk.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from tether_tui import __version__
from tether_tui.core import events as ev
from tether_tui.core.chat import Finish, Json
from tether_tui.core.text import one_line
from tether_tui.models.payload import count_at, dig, encodable, objects_at, parse_json, text_at
from tether_tui.sandbox.base import Process
from tether_tui.workers.hosted.program import AgentError, Program
from tether_tui.workers.hosted.turn import Turn

VERSION = 1
CANCEL_SECONDS = 5.0
_QUIET_SECONDS = 0.2
_LATE_SECONDS = 3.0
"""How long an agent must be quiet after the end of a turn: as a rule, and when there may be more to come."""
_WORK = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update")
_AUTH_REQUIRED, _NO_SUCH_METHOD = -32000, -32601
_FINISHES: dict[str, Finish] = {"cancelled": "interrupted", "max_tokens": "length"}


class Refusal(AgentError):
    """The agent answered a request with an error."""


@asynccontextmanager
async def acp_agent(program: Program, patience: float, conversation: str = "") -> AsyncIterator["AcpAgent"]:
    """A running agent that is ready for a prompt, in `conversation` if it can load that."""
    async with program.running(program.spec.argv) as process:
        agent = AcpAgent(program, process, patience)
        await agent.open(conversation)
        yield agent


class AcpAgent:
    def __init__(self, program: Program, process: Process, patience: float) -> None:
        self.remembers = False
        """It has the conversation so far, so a prompt need hold only what is new."""
        self.cost = 0.0
        """What the agent has said that the conversation cost."""
        self._program, self._process, self._patience = program, process, patience
        self._version = self._conversation = self._greeting = ""
        self._last_id = 0
        self._prompt_id: int | None = None
        self._cancelled = False
        self._permission_id: Any = None
        self._can_steer = False
        self._steered: dict[int, Callable[[bool], None]] = {}
        self._works_late = False
        """It has gone on after the end of a turn."""
        self._tokens_counted: tuple[int, int] | None = None

    @property
    def started(self) -> ev.AgentStarted:
        return self._program.started(self._version, self._conversation)

    async def open(self, conversation: str) -> None:
        client = {"name": "tether", "version": __version__}
        hello = await self._ask(
            "initialize", protocolVersion=VERSION, clientCapabilities={}, clientInfo=client
        )
        if (spoken := dig(hello, "protocolVersion")) not in (VERSION, None):
            raise self._program.error(
                f"speaks version {spoken!r} of ACP, and Tether speaks version {VERSION}."
            )
        name, version = (one_line(text_at(hello, "agentInfo", key), 40) for key in ("name", "version"))
        is_adapter = "acp" in name.lower() and name != self._program.spec.name
        self._version = f"(adapter {version})" if is_adapter else version
        self._can_steer = dig(hello, "_meta", "steering", "supported") is True
        place: Json = {"cwd": str(self._program.folder), "mcpServers": []}
        can = dig(hello, "agentCapabilities")
        can_resume = dig(can, "sessionCapabilities", "resume") is not None
        if conversation and (can_resume or dig(can, "loadSession")):
            with suppress(Refusal):
                await self._ask(
                    "session/resume" if can_resume else "session/load", sessionId=conversation, **place
                )
                self._conversation, self.remembers = conversation, True
        if not self.remembers:
            opened = await self._new_session(place, objects_at(hello, "authMethods"))
            self._conversation = text_at(opened, "sessionId")
            self._greeting = text_at(opened, "_meta", "piAcp", "startupInfo")
        if mode := self._program.mode:
            await self._ask("session/set_mode", sessionId=self._conversation, modeId=mode)

    async def _new_session(self, place: Json, ways_to_log_in: list[Json]) -> Any:
        """Some agents use a key from the environment only when they are told to."""
        ways = (text_at(way, "id") for way in ways_to_log_in)
        by_key = next((way for way in ways if way.endswith("api-key")), None)
        if by_key and self._program.user_setup.credentials.may_use_key:
            with suppress(Refusal):
                return await self._ask("session/new", **place)
            await self._ask("authenticate", methodId=by_key)
        return await self._ask("session/new", **place)

    async def take_turn(self, prompt: str, turn: Turn) -> Finish:
        if self._tokens_counted is None:
            self._tokens_counted = turn.tokens_so_far if self.remembers else (0, 0)

        self._prompt_id = self._request(
            "session/prompt", sessionId=self._conversation, prompt=_blocks(prompt)
        )
        self._cancelled = False
        self.remembers = True
        self._steered.clear()
        finish = await self._follow(turn)

        if not self._cancelled:
            await self._follow_late_work(turn)
        return "interrupted" if self._cancelled else finish

    def steer(self, text: str, on_answer: Callable[[bool], None]) -> bool:
        """Add `text` to the running turn, by an extension that Claude's and Codex's adapters have."""
        if not self._can_steer or self._prompt_id is None or self._cancelled:
            return False

        # Otherwise a turn that has just ended is followed by one whose end nobody is told of.
        when_idle = {"steering": {"idleBehavior": "promptRequired"}}
        id = self._request(
            "_session/steering", sessionId=self._conversation, prompt=_blocks(text), _meta=when_idle
        )
        self._steered[id] = on_answer
        return True

    async def interrupt(self, turn: Turn) -> bool:
        """End the turn that `take_turn` was following. False if the agent would not stop."""
        if self._prompt_id is not None:
            with suppress(TimeoutError, AgentError):
                async with asyncio.timeout(CANCEL_SECONDS):
                    self._cancel()
                    await self._follow(turn)
        return self._prompt_id is None

    async def _follow(self, turn: Turn) -> Finish:
        while True:
            message = await self._receive(turn)
            if "method" not in message and message.get("id") == self._prompt_id:
                self._prompt_id = None
                self._count_tokens(dig(message, "result", "usage"), turn)
                return self._finish_of(message)

            await self._handle(message, turn)
            if turn.should_stop and not self._cancelled:
                self._cancel()

    async def _follow_late_work(self, turn: Turn) -> None:
        """Some agents answer a prompt before they have sent all of their text, or made their last call."""
        loop = asyncio.get_running_loop()
        last_work = loop.time()
        while True:
            try:
                async with asyncio.timeout_at(last_work + self._quiet_needed(turn)):
                    message = await self._next_message()
            except (TimeoutError, AgentError):
                return

            await self._handle(message, turn)
            update = text_at(message, "params", "update", "sessionUpdate")
            if update in _WORK or message.get("method") == "session/request_permission":
                self._works_late = True
                last_work = loop.time()
            if turn.should_stop:
                self._cancel()
                return

    def _quiet_needed(self, turn: Turn) -> float:
        if self._works_late and turn.awaits_result:
            return turn.patience
        if self._works_late or self._steered or turn.seems_unfinished:
            return _LATE_SECONDS
        return _QUIET_SECONDS

    def _count_tokens(self, usage: Any, turn: Turn) -> None:
        covers = self._program.spec.recipe.usage
        if self._program.proxy or covers == "none":
            return

        prompt = count_at(usage, "inputTokens") or 0
        completion = count_at(usage, "outputTokens") or 0
        # Agents differ on whether the input includes what was cached, and the total shows which it is.
        cached = (count_at(usage, "cachedReadTokens") or 0) + (count_at(usage, "cachedWriteTokens") or 0)
        if (count_at(usage, "totalTokens") or 0) >= prompt + cached + completion:
            prompt += cached
        if not (prompt or completion):
            return

        earlier = self._tokens_counted or (0, 0)
        self._tokens_counted = prompt, completion
        if covers == "session" and prompt >= earlier[0] and completion >= earlier[1]:
            prompt -= earlier[0]
            completion -= earlier[1]
        turn.emit(ev.UsageReported(prompt, completion))

    def _finish_of(self, answer: Json) -> Finish:
        if self._cancelled and "error" in answer:
            return "interrupted"
        reason = text_at(self._result(answer), "stopReason")
        if reason == "refusal":
            raise self._program.error("refused to go on.", "Reword the goal, or use another agent.")
        # Some agents answer a cancel with `end_turn`.
        return "interrupted" if self._cancelled else _FINISHES.get(reason, "stop")

    def _cancel(self) -> None:
        self._cancelled = True
        self._send(method="session/cancel", params={"sessionId": self._conversation})
        self._answer_permission("")

    async def _handle(self, message: Json, turn: Turn | None) -> None:
        method = message.get("method")
        params = message.get("params")
        if method is None:
            self._see_answer(message)
        elif method == "session/update" and turn and isinstance(update := dig(params, "update"), dict):
            await self._update(update, turn)
        elif method == "session/request_permission" and "id" in message:
            self._permission_id, choice = message["id"], ""
            if turn and not self._cancelled:
                call = dig(params, "toolCall")
                allowed = await turn.permit(call if isinstance(call, dict) else {})
                choice = _option(objects_at(params, "options"), "allow" if allowed else "reject")
            self._answer_permission(choice)
        elif "id" in message:
            self._send(id=message["id"], error={"code": _NO_SUCH_METHOD, "message": "Method not found"})

    def _see_answer(self, answer: Json) -> None:
        id = answer.get("id")
        if isinstance(id, int) and (on_answer := self._steered.pop(id, None)):
            outcome = text_at(answer, "result", "outcome")
            self._works_late |= outcome == "startedNewTurn"
            on_answer(outcome in ("injected", "startedNewTurn"))

    def _answer_permission(self, choice: str) -> None:
        if self._permission_id is not None:
            outcome = {"outcome": "selected", "optionId": choice} if choice else {"outcome": "cancelled"}
            self._send(id=self._permission_id, result={"outcome": outcome})
            self._permission_id = None

    async def _update(self, update: Json, turn: Turn) -> None:
        match update.get("sessionUpdate"):
            case "agent_message_chunk" | "agent_thought_chunk" as kind:
                if (text := text_at(update, "content", "text")) and text != self._greeting:
                    await turn.say(text, thinking=kind == "agent_thought_chunk")
                self._count_tokens(dig(update, "_meta", "usage"), turn)  # Qwen reports each request here.
            case "tool_call" | "tool_call_update":
                await turn.update_call(update)
            case "plan":
                entries = objects_at(update, "entries")
                items = (
                    ev.PlanItem(text_at(e, "content"), text_at(e, "status") or "pending") for e in entries
                )
                turn.emit(ev.PlanUpdated(tuple(items)))
            case "usage_update":
                used, size = count_at(update, "used") or 0, count_at(update, "size") or 0
                turn.emit(
                    ev.UsageReported(cost=self._added_cost(update.get("cost")), context=used, window=size)
                )

    def _added_cost(self, cost: Any) -> float | None:
        """The agent reports a running total, which may start again when its program does."""
        total = dig(cost, "amount")
        if type(total) not in (int, float) or not 0 < total < 1e9 or text_at(cost, "currency") != "USD":
            return None
        added, self.cost = total - self.cost if total >= self.cost else total, total
        return float(added)

    async def _ask(self, method: str, **params: Any) -> Any:
        """A request outside a turn. Updates that come meanwhile are a replay or a greeting."""
        id = self._request(method, **params)
        while "method" in (message := await self._receive(None)) or message.get("id") != id:
            await self._handle(message, None)
        return self._result(message)

    def _result(self, answer: Json) -> Any:
        if not (error := answer.get("error")):
            return answer.get("result")
        data = dig(error, "data")
        details = data if isinstance(data, str) else text_at(data, "details") or text_at(data, "message")
        words = one_line(" ".join(dict.fromkeys([text_at(error, "message"), details])), 600) or "no reason"
        if dig(error, "code") == _AUTH_REQUIRED:
            remedy = self._program.user_setup.credentials.how_to_log_in
            raise Refusal(f"{self._program.spec.name} is not logged in: {words}", remedy)
        failure = self._program.error(f"reported an error: {words}")
        raise Refusal(failure.cause, failure.remedy)

    def _request(self, method: str, **params: Any) -> int:
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        return self._last_id

    def _send(self, **message: Any) -> None:
        # An agent that has died is noticed when its output ends.
        if not self._process.stdin.is_closing():
            self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def _receive(self, turn: Turn | None) -> Json:
        while True:
            patience = turn.patience if turn else self._patience
            try:
                async with asyncio.timeout(patience):
                    return await self._next_message()
            except TimeoutError:
                if not (turn and turn.model_is_busy):
                    raise self._program.hang_error(patience) from None

    async def _next_message(self) -> Json:
        while True:
            try:
                line = await self._process.stdout.readline()
            except ValueError:
                continue  # The line is longer than the stream's limit.
            if not line:
                raise await self._program.exit_error()
            message = parse_json(line)
            if isinstance(message, dict) and ("method" in message or "result" in message or "id" in message):
                return message
            self._program.heard(line)


def _blocks(text: str) -> list[Json]:
    return [{"type": "text", "text": encodable(text)}]


def _option(options: list[Json], verb: str) -> str:
    """The id of the option that allows or rejects, for this one call if there is such an option."""
    ids = {text_at(option, "kind"): text_at(option, "optionId") for option in options}
    return ids.get(f"{verb}_once") or ids.get(f"{verb}_always", "")
