import msgspec
import pytest

from tests.support.asking import TOOLS, opened
from tests.support.providers import KEY
from tether_tui.core import events as ev
from tether_tui.core.chat import Sampling
from tether_tui.core.history import History
from tether_tui.models import served, spec


class Talk:
    """A conversation whose replies pass through the log's encoding. Each `steps` is a new process's work."""

    def __init__(self):
        self.history = History([ev.ConversationStarted("Be brief.", "Fix it.", TOOLS)])
        self.events = []
        self.info = None

    async def steps(self, name, count=1, base_url=None, result="ok", **sampling):
        replies = []
        async with opened(name, base_url=base_url, api_key=KEY) as model:
            self.info = await model.prepare(self.events.append)
            for _ in range(count):
                reply = await model.reply(
                    self.history.request(Sampling(0.2, 0.9, **sampling)), self.events.append
                )
                logged = msgspec.json.encode(ev.ReplyFinished(reply))
                self.history.add(msgspec.json.decode(logged, type=ev.ReplyFinished))
                for call in reply.calls:
                    self.history.add(ev.CallFinished(call.id, result))
                self.history.add(ev.ModelTold("Go on."))
                replies.append(reply)
        return replies

    @property
    def remarks(self):
        return [event.text for event in self.events if isinstance(event, ev.Noted)]


@pytest.fixture
def talk(monkeypatch):
    monkeypatch.setattr(served, "RETRY_DELAYS", (0,))
    for provider in spec.HOSTED:
        monkeypatch.delenv(f"{provider.upper()}_API_KEY", raising=False)
    return Talk()


@pytest.fixture
def hosting(monkeypatch):
    """Makes a mock the provider's own host."""

    def host(provider, server):
        monkeypatch.setitem(spec.HOSTED, provider, server.url)
        monkeypatch.setitem(spec.USUAL_ADDRESSES, provider, server.url)
        return server

    return host
