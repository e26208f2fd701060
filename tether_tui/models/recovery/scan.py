"""Finds the calls in a reply's text, and the thinking that is tagged there.

One pass from left to right. What is inside a call is never searched again, so a file that holds the
text of a call or a tag can be written like any other.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from tether_tui.core.chat import Call, ToolSchema
from tether_tui.models.base import mint_id
from tether_tui.models.recovery import forms
from tether_tui.models.recovery.literal import Reader, Unreadable
from tether_tui.models.recovery.wrappers import CLOSING_TAG, Lead, lead_of, trail_end

_HEADERS = {"to=": "harmony", "to=functions.": "harmony", "call:": "gemma", "functions.": "kimi"}
_FILLER = (
    r"\s++|<\|\w{1,30}\|>|<｜tool▁sep｜>|\[ARGS\]|\[CALL_ID\]\w{1,40}|:\d{0,4}|"
    r"```|json|commentary|analysis|code"
)
_NAMED_OBJECT = re.compile(rf"""["'](?:{"|".join(forms.NAME_KEYS)})["']\s*+:\s*+["']([\w.-]{{1,80}})["']""")
_HAS_ARGUMENTS = re.compile(rf"""["'](?:{"|".join(forms.ARGUMENT_KEYS)})["']""")
_BROKEN_END = re.compile(rf"{CLOSING_TAG.pattern}|(?=</think>)", re.IGNORECASE)
_FINAL_CHANNEL = re.compile(
    r"(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>|<\|(?:return|end)\|>\Z"
)
_GAP = re.compile(r"\s{0,200}+")
_REREADS = 4
"""How many times over the text may be read by attempts that fail. This keeps the scan linear."""


@dataclass(frozen=True)
class Recovered:
    text: str
    thinking: str = ""
    calls: tuple[Call, ...] = ()


def recover(text: str, tools: Sequence[ToolSchema], *, finished: bool = False) -> Recovered:
    """With no tools, only thinking that lacks its opening tag is taken out of the text.

    `finished` says that the model itself ended the reply, so that missing closing tags are not a cut.
    """
    scan = _Scan(text, tools, finished)
    prose = "\n".join(filter(str.strip, scan.prose))
    if tools:
        prose = _FINAL_CHANNEL.sub("", prose).strip()
    return Recovered(prose if scan.thinking or tools else text, "\n".join(scan.thinking), tuple(scan.calls))


def recover_from_thinking(thinking: str, tools: Sequence[ToolSchema], *, finished: bool = False) -> Recovered:
    """Only the calls at the very end count. One that the model thought about further was a draft."""
    scan = _Scan(thinking, tools, finished)
    if scan.prose[-1].strip() or not scan.calls:
        return Recovered("", thinking)
    start, first = scan.last_run
    calls = tuple(replace(call, recovered="reasoning") for call in scan.calls[first:])
    return Recovered("", thinking[:start].strip(), calls)


def _starts(names: Sequence[str]) -> re.Pattern[str]:
    """Thinking's tags, and a call's four shapes: an element, a name after a header, Python, and JSON."""
    if not names:
        return re.compile(r"(?P<closer></think>)")
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(
        r"(?P<closer></think>)|(?P<opener><think>)"
        r"""|<(?:function|invoke)(?:=|\s{1,4}name=)["']?(?P<element>[\w.-]{1,80})["']?>"""
        rf"|(?P<header>to=(?:functions\.)?|call:|functions\.|(?<=[\]>\n]))[ ]?(?P<headed>{name})"
        rf"(?>(?:{_FILLER}){{0,12}})(?=\{{|<arg_key>|</tool_call>)"
        rf"|\b(?P<function>{name})\((?=\s*+(?:\w{{1,80}}\s*+=|\)))"
        r"""|(?P<object>\{)(?=\s*+["'])"""
    )


@dataclass(frozen=True)
class _Site:
    """What surrounds a place where a call may begin."""

    lead: Lead
    family: str
    tagged: bool
    follows: bool
    """It comes straight after another call."""


class _Scan:
    def __init__(self, text: str, tools: Sequence[ToolSchema], finished: bool) -> None:
        self.prose: list[str] = []
        self.thinking: list[str] = []
        self.calls: list[Call] = []
        self.last_run = (0, 0)
        """Where the latest unbroken run of calls starts: in the text, and in `calls`."""
        self._text = text
        self._ending = forms.Ending.of(text, finished=finished)
        self._tools = {tool.name: tool for tool in tools}
        self._taken = 0  # Everything before this has been sorted into one of the lists.
        self._counted = self._fences = 0
        self._first_opener = text.find("<think>")
        self._allowance = _REREADS * len(text)
        starts, position = _starts(list(self._tools)), 0
        while self._allowance >= 0 and (found := starts.search(text, position)):
            self._fences += text.count("```", self._counted, found.start())
            self._counted = found.start()
            position = self._tag(found) if found.lastgroup in ("opener", "closer") else self._candidate(found)
        self.prose.append(text[self._taken :])

    @property
    def _fenced(self) -> bool:
        return self._fences % 2 == 1

    def _take(self, start: int, end: int) -> int:
        self.prose.append(self._text[self._taken : start].rstrip())
        self._taken = self._counted = end
        return end

    def _tag(self, found: re.Match[str]) -> int:
        text, start, end = self._text, found.start(), found.end()
        quoted = text[start - 1 : start] in ("`", "'", '"') and text[end : end + 1] not in ("\n", "")
        if self._fenced or quoted:
            return end
        if found.lastgroup == "opener":
            close = text.find("</think>", end)
            close = len(text) if close < 0 else close
            self.thinking.append(text[end:close].strip())
            return self._take(start, close + len("</think>"))
        if self.thinking or 0 <= self._first_opener < start:
            return end
        # The template opened the thinking, so all that came before was thought, calls and all.
        self.prose, self.calls, self.thinking = [], [], [text[:start].strip()]
        self._taken = self._counted = len(text) - len(text[end:].lstrip("\r\n"))
        return end

    def _candidate(self, found: re.Match[str]) -> int:
        """Returns where to search on from."""
        site = self._site(found)
        reader = Reader(self._text, found.start() if found["object"] else found.end())
        if not (site.tagged or site.follows or self._stands_alone(found, site.lead)):
            return self._skip(found, reader)
        try:
            calls = [_call(*each, site.family) for each in self._read(found, reader, site.tagged)]
        except Unreadable as error:
            calls = self._broken(found, reader, error, site)
        if not calls:
            return max(reader.position, found.end())
        if not site.follows:
            self.last_run = (site.lead.start, len(self.calls))
        self.calls += calls
        end = trail_end(self._text, reader.position, fenced=self._fenced)
        self._fences += self._text.count("```", reader.position, end)
        return self._take(site.lead.start, end)

    def _site(self, found: re.Match[str]) -> _Site:
        header = _HEADERS.get(found["header"], "")
        harmony = header == "harmony"
        lead = lead_of(self._text, self._taken, found.start(), fenced=self._fenced, harmony=harmony)
        follows = bool(self.calls) and _GAP.fullmatch(self._text, self._taken, lead.start) is not None
        if family := "qwen-xml" if found["element"] else header or lead.family:
            return _Site(lead, family, tagged=True, follows=follows)
        family = self.calls[-1].recovered if follows else "llama" if found["function"] else "json"
        return _Site(lead, family, tagged=False, follows=follows)

    def _stands_alone(self, found: re.Match[str], lead: Lead) -> bool:
        """Whether something with no tag is a call, rather than part of a sentence or of some code."""
        if found["headed"] or (found["function"] and not lead.bracketed):
            return False
        before = self._text[max(0, lead.start - 80) : lead.start].rstrip(" \t")
        return not before or before.endswith(("\n", ".", ":", "!", ">"))

    def _skip(self, found: re.Match[str], reader: Reader) -> int:
        """Step over an object that is not a call, and so over any that it holds."""
        if found["object"]:
            try:
                reader.value()
            except Unreadable as error:
                self._give_up(found, reader, error)
        return reader.position

    def _give_up(self, found: re.Match[str], reader: Reader, error: Unreadable) -> None:
        self._allowance -= max(error.position, reader.position) - found.start()
        reader.position = found.end()

    def _read(self, found: re.Match[str], reader: Reader, tagged: bool) -> list[tuple[str, Any]]:
        if found["object"]:
            return forms.calls_in(reader.value(), list(self._tools.values()), tagged=tagged)
        if found["function"]:
            return [(found["function"], reader.pairs("=", ")"))]
        name = forms.tool_name(found["element"] or found["headed"], list(self._tools))
        if reader.take("{"):
            arguments = reader.pairs(":", "}")
        else:
            tool = self._tools.get(name or "", ToolSchema("", "", {}))
            arguments = forms.read_parameters(reader, tool, self._ending)
        return [(name, arguments)] if name else []

    def _broken(self, found: re.Match[str], reader: Reader, error: Unreadable, site: _Site) -> list[Call]:
        """A call that cannot be read is still reported, so that the model is told why nothing happened."""
        written = found["element"] or found["headed"] or found["function"] or ""
        if found["object"]:
            read = self._text[found.start() : error.position]
            named = _NAMED_OBJECT.search(read)
            written = named[1] if named and (site.tagged or _HAS_ARGUMENTS.search(read)) else ""
        name = forms.tool_name(written, list(self._tools))
        if name is None:
            self._give_up(found, reader, error)
            return []
        closed = _BROKEN_END.search(self._text, error.position)
        reader.position = closed.end() if closed else len(self._text)
        problem = forms.CUT_OFF if error.cut_off else forms.NOT_JSON
        return [Call(mint_id(), name, problem=problem, recovered=site.family)]


def _call(name: str, arguments: Any, family: str) -> Call:
    try:
        return Call(mint_id(), name, forms.as_arguments(arguments), recovered=family)
    except Unreadable:
        return Call(mint_id(), name, problem=forms.NOT_JSON, recovered=family)
