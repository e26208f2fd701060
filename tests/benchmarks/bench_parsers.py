"""Is assembling a reply linear in its length, also for text made to be awkward?

Each row is CPU time for a reply of 400,000 characters over that for 50,000. Linear is 8.
"""

import time

from tests.support.asking import request
from tests.support.server import delta
from tether_tui.models.stream.assembler import Assembler

SHORT, LONG = 50_000, 400_000
CALL = '{"name":"bash","arguments":{"command":"ls"}}'
UNITS = [
    "Plain words. ",
    "<tool_call>",
    f"<tool_call>{CALL}</tool_call>",
    f"text {CALL}",
    '{"',
    '\n{"a":[',
    "\n{'a':\"",
    '<tool_call>{"name":"bash","arguments":{x y</tool_call>',
    "<function=bash>",
    "<function=bash></tool_call>",
    "<function=x><parameter=a>",
    "<function=bash><parameter=command>ls</parameter>\nThen ",
    "<function=x>" + " " * 500,
    "\n[bash(command=",
    "to=functions.bash json ",
    "`<think>` </think>",
    "x<think></think>",
    "</think>",
    "```json\n",
    " " * 900 + "[",
]


def seconds(unit, length, channel):
    # The numbers keep the repetition watch from ending the reply.
    text = "".join(f"{unit}{n}" for n in range(length // len(unit)))[:length]
    began = time.process_time()
    assembler = Assembler(request(stop=("\n\n\n",)), lambda event: None)
    for start in range(0, len(text), 64):
        piece = text[start : start + 64]
        call = {"function": {"name": "bash", "arguments": piece}}
        assembler.add(delta(content=piece) if channel == "content" else delta(tool_calls=[call]))
    assembler.reply()
    return time.process_time() - began


def main():
    for channel in ("content", "arguments"):
        for unit in UNITS:
            short, long = (min(seconds(unit, length, channel) for _ in range(3)) for length in (SHORT, LONG))
            print(f"{long / short:5.1f}  {long:5.2f} s  {channel:9}  {unit[:50]!r}")


if __name__ == "__main__":
    main()
