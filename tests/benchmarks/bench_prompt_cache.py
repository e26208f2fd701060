"""How much of each request a real server finds in its prompt cache. Give it a model, such as gguf/PATH.

The history is the session's own fold over events. The server has to report cached tokens, as llama.cpp does.
"""

import asyncio
import sys

from tests.support.asking import opened
from tether_tui.config.folders import bundled
from tether_tui.core import events as ev
from tether_tui.core.chat import Sampling
from tether_tui.core.history import History

REPO = bundled("tasks") / "workshop/01-prices/repo"
FAILURE = "The gate is red: test_total_with_tax expected 36.0 and got 6.0."


async def main(spec):
    files = "\n".join((REPO / name).read_text() for name in ("prices.py", "test_prices.py"))
    history = History([ev.ConversationStarted("You fix bugs.", f"{files}\n{FAILURE} What is wrong?")])
    after_each_step = [
        ev.ModelTold(FAILURE),
        ev.NudgeDelivered(1, "Look at the rate."),
        ev.ModelTold(FAILURE),
    ]
    print("step  prompt  cached  read")
    async with opened(spec, context=2048) as model:
        for step, addition in enumerate(after_each_step, 1):
            reply = await model.reply(history.request(Sampling(0, 1, max_tokens=8)), lambda event: None)
            prompt, cached = reply.usage.prompt, reply.usage.cached or 0
            print(f"{step:4}  {prompt:6}  {cached:6}  {prompt - cached:4}", flush=True)
            history.add(ev.ReplyFinished(reply))
            history.add(addition)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
