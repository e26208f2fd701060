"""Whether llama.cpp's n-gram drafting speeds up the direct strategy's replies. Needs the `local` extra.

    python -m tests.benchmarks.bench_drafting FILE.gguf TASK...

Each task's first suspect is asked for as an edit and as a whole function. Run nothing else meanwhile.
"""

import asyncio
import sys
from collections import Counter

import xllamacpp

from tests.benchmarks.bench_suspects import observe, project_of
from tests.support.asking import opened
from tether_tui.core.chat import Message, Request, Sampling
from tether_tui.evals.suite import load_suite
from tether_tui.workers.direct import prompts
from tether_tui.workers.direct.excerpt import Excerpt
from tether_tui.workers.direct.suspects import find_suspects

DRAFTING = {"none": None, "12 tokens to match, 48 drafted": (12, 48), "3 to match, 7 drafted": (3, 7)}
SEEDS = (1, 2)


def serve(path, sizes):
    params = xllamacpp.CommonParams()
    params.model.path, params.hostnames, params.port = path, ["127.0.0.1"], 0
    params.n_ctx, params.n_parallel, params.use_jinja, params.ui = 4096, 1, True, False
    if sizes:
        params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        params.speculative.ngram_simple.size_n, params.speculative.ngram_simple.size_m = sizes
    return xllamacpp.Server(params)


async def requests_for(task):
    clues, paths, protected = await observe(task)
    project = project_of(task, paths, protected)
    suspect = find_suspects(project, clues)[0]
    excerpt = Excerpt(suspect)
    problem = prompts.Problem(task.prompt, [(each, project.test_of(each)) for each in clues.failures[:1]], "")
    place = max(excerpt.places(), key=excerpt.places().get)
    forced = {"grammar": excerpt.grammar(place), "begin": excerpt.beginning(place)}
    for mode, hints in (("edit", forced), ("correct", {})):
        prompt = prompts.request(suspect, excerpt, mode, problem, ())
        messages = Message("system", prompts.SYSTEM), Message("user", prompt)
        for seed in SEEDS:
            yield mode, Request(messages, Sampling(0.8, 0.95, seed, max_tokens=150, think="off", **hints))


async def main(path, *names):
    tasks = [task for name in names for task in load_suite(name).tasks]
    requests = [each for task in tasks async for each in requests_for(task)]
    for name, sizes in DRAFTING.items():
        server, tokens, seconds = serve(path, sizes), Counter(), Counter()
        async with opened(f"llamacpp/model@{server.listening_address}") as model:
            await model.prepare(lambda event: None)
            for mode, request in requests:
                reply = await model.reply(request, lambda event: None)
                tokens[mode] += reply.usage.completion
                seconds[mode] += reply.timing.writing
        for mode in tokens:
            print(f"{name}: {mode}, {tokens[mode]} tokens at {tokens[mode] / seconds[mode]:.1f} a second")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
