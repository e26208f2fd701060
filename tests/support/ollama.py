"""Ollama's own API, in the shapes that version 0.24 answers with."""

import json

from tests.support.server import ScriptedServer, Status, Stream
from tether_tui.models.servers.ollama import full_name

DETAILS = {"family": "qwen3", "parameter_size": "2.0B", "quantization_level": "Q4_K_M"}


class MockOllama(ScriptedServer):
    """`models` maps each name to its `num_ctx`, or to None. It holds one in memory at a time."""

    def __init__(self, models, script=(), *, tools=True, size=10**9, library=(), default=4096):
        routes = {
            "/api/tags": self._tags,
            "/api/ps": lambda _: {"models": self.running},
            "/api/show": self._show,
            "/api/generate": self._generate,
            "/api/pull": self._pull,
            "/api/create": self._create,
        }
        super().__init__(script, routes=routes)
        self.models = {full_name(name): window for name, window in models.items()}
        self.running = []
        self.done = []
        """What it was made to load, pull and create."""
        self._tools, self._size, self._library, self._default = tools, size, library, default

    @property
    def made(self):
        return [entry for entry in self.done if entry[0] != "load"]

    def _tags(self, _):
        return {"models": [{"name": name, "size": self._size, "details": DETAILS} for name in self.models]}

    def _show(self, body):
        name = full_name(body["model"])
        if name not in self.models:
            return Status(404, {"error": f"model '{body['model']}' not found"})
        return {
            "capabilities": ["completion", "tools"] if self._tools else ["completion"],
            "parameters": f"num_ctx     {self.models[name]}" if self.models[name] else "",
            "details": DETAILS,
            "model_info": {"general.architecture": "qwen3", "qwen3.context_length": 40960},
        }

    def _generate(self, body):
        assert "prompt" not in body
        name = full_name(body["model"])
        self.done.append(("load", name))
        self.running = [
            {"name": name, "context_length": self.models[name] or self._default, "details": DETAILS}
        ]
        return {"done": True, "done_reason": "load"}

    def _pull(self, body):
        if body["model"] not in self._library:
            return _lines(
                {"status": "pulling manifest"}, {"error": "pull model manifest: file does not exist"}
            )
        self.done.append(("pull", body["model"]))
        self.models[full_name(body["model"])] = None
        layers = [{"status": "pulling 3d0b79", "total": 2 * 10**9, "completed": n * 10**9} for n in range(3)]
        return _lines({"status": "pulling manifest"}, *layers, {"status": "success"})

    def _create(self, body):
        self.done.append(("create", body["model"], body["from"], body["parameters"]))
        self.models[full_name(body["model"])] = body["parameters"]["num_ctx"]
        return _lines({"status": "writing manifest"}, {"status": "success"})


def _lines(*objects):
    return Stream([json.dumps(each).encode() + b"\n" for each in objects], end="close")
