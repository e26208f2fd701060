"""A scripted agent that speaks ACP, and the way to give it a script.

    agent = scripted(tmp_path, [say("Fixing."), FIX], [say("Done.")])    # the value for --agent

Each list is one turn. The program uses only the standard library, and starts in a few milliseconds. Its
turns are counted in its home folder, so a restarted agent goes on with the next turn.
"""

import json
import os
import queue
import subprocess
import sys
import threading


def scripted(folder, *turns, **options):
    """`options`: `loads` (it can load a session), `fails` (the error that answers `session/new`), `steers`
    (the outcome of `_session/steering`), and `usage` (the token counts of each prompt's answer).
    """
    import shlex

    path = folder / f"script-{len(list(folder.glob('script-*')))}.json"
    path.write_text(json.dumps({"turns": turns, **options}))
    return "acp:" + shlex.join([sys.executable, "-SE", __file__, str(path)])


def update(kind, /, **fields):
    return ["update", {"sessionUpdate": kind, **fields}]


def say(text):
    return update("agent_message_chunk", content={"type": "text", "text": text})


def run(command, *, asks=False):
    """A tool call that runs a shell command in the project."""
    return ["run", command, asks]


ECHO = ["echo"]
"""Say the prompt back, so that a test can see what the agent was told."""
WAIT = ["wait"]
"""Do nothing until the turn is cancelled."""
HANG = ["hang"]
"""Do nothing, and ignore a cancel."""
END = ["end"]
"""Answer the prompt now, and do the rest of the turn afterwards."""
HEAR = ["hear"]
"""Wait for a nudge in mid-turn, and say it back."""
FIX = run("sed -i.bak 's/[*] rate/* (1 + rate)/' prices.py && rm prices.py.bak")


class Agent:
    def __init__(self, script):
        self.script, self.inbox, self.cancelled = script, queue.Queue(), threading.Event()
        self.counter, self.calls = os.path.expanduser("~/turn"), 0
        self.nudges = queue.Queue()

    def listen(self):
        for line in sys.stdin:
            message = json.loads(line)
            if message.get("method") == "session/prompt":
                self.cancelled.clear()
            if message.get("method") == "session/cancel":
                self.cancelled.set()
            elif message.get("method") == "_session/steering":
                self.send(id=message["id"], result={"outcome": self.script["steers"]})
                self.nudges.put(message["params"]["prompt"][0]["text"])
            else:
                self.inbox.put(message)
        os._exit(0)

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}) + "\n", end="", flush=True)

    def serve(self):
        threading.Thread(target=self.listen, daemon=True).start()
        can = {"loadSession": self.script.get("loads", False)}
        while message := self.inbox.get():
            method, answer = message.get("method"), {"result": {}}
            if method == "initialize":
                meta = {"steering": {"supported": "steers" in self.script}}
                answer = {"result": {"protocolVersion": 1, "agentCapabilities": can, "_meta": meta}}
            elif method == "session/new":
                failure = self.script.get("fails")
                answer = {"error": failure} if failure else {"result": {"sessionId": "s1"}}
            elif method == "session/load":
                self.update(say("A replay of the old conversation.")[1])
            elif method == "session/prompt":
                self.prompt_id = message["id"]
                self.end(self.turn(message["params"]["prompt"][0]["text"]))
                continue
            self.send(id=message["id"], **answer)

    def turn(self, prompt):
        with open(self.counter, "a") as counter:
            number, turns = counter.tell(), self.script["turns"]
            counter.write(".")
        self.prompt = prompt
        for name, *arguments in turns[min(number, len(turns) - 1)]:
            getattr(self, name)(*arguments)
            if self.cancelled.is_set():
                return "cancelled"
        return "end_turn"

    def end(self, reason="end_turn"):
        if self.prompt_id is not None:
            self.send(id=self.prompt_id, result={"stopReason": reason, "usage": self.script.get("usage")})
            self.prompt_id = None

    def hear(self):
        self.update(say(self.nudges.get())[1])

    def update(self, update):
        self.send(method="session/update", params={"sessionId": "s1", "update": update})

    def relay(self):
        """Ask the model at $URL, and pass on each delta of its reply."""
        from urllib.request import Request, urlopen

        body = json.dumps({"stream": True, "tools": [{}], "messages": []}).encode()
        key = {"Authorization": f"Bearer {os.environ.get('KEY')}"}
        for line in urlopen(Request(os.environ["URL"] + "/chat/completions", body, key)):
            if b'"content"' in line:
                self.update(say(json.loads(line[5:])["choices"][0]["delta"]["content"])[1])

    def echo(self):
        self.update(say(self.prompt)[1])

    def wait(self):
        self.cancelled.wait()

    def hang(self):
        threading.Event().wait()

    def print(self, text, to_stderr=False):
        print(text, file=sys.stderr if to_stderr else sys.stdout, flush=True)

    def exit(self, code):
        os._exit(code)

    def run(self, command, asks):
        self.calls += 1
        call = {"toolCallId": f"call-{self.calls}"}
        self.update(call | {"sessionUpdate": "tool_call", "kind": "execute", "title": "bash", "rawInput": {}})
        call["sessionUpdate"] = "tool_call_update"
        self.update(call | {"status": "in_progress", "rawInput": {"command": command}})
        if asks and not self.is_allowed(call["toolCallId"]):
            self.update(call | {"status": "failed"})
            return
        done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        content = [{"type": "content", "content": {"type": "text", "text": done.stdout + done.stderr}}]
        self.update(call | {"status": "failed" if done.returncode else "completed", "content": content})

    def is_allowed(self, id):
        kinds = ("allow_always", "reject_once", "allow_once")
        options = [{"optionId": f"id-{kind}", "kind": kind, "name": kind} for kind in kinds]
        params = {"sessionId": "s1", "toolCall": {"toolCallId": id}, "options": options}
        self.send(id=0, method="session/request_permission", params=params)
        return self.inbox.get()["result"]["outcome"].get("optionId") == "id-allow_once"


if __name__ == "__main__":
    with open(sys.argv[1]) as script:
        Agent(json.load(script)).serve()
