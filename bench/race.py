"""Held-out perplexity against seconds, for any of our methods and the peers.

python -m bench.race imdb --topics 100 --tools mallet gibbs gibbs:20,60 --results race.jsonl

A tool is a name, and after a colon the passes to stop at. Each result is added to the file as a
line of JSON, for `bench.standings` to read.
"""

import argparse
import json
from functools import partial
from itertools import product
from pathlib import Path

from bench import corpora, scoring
from bench.jobs import Job
from bench.ours import run_lda_fast
from bench.peers import PEERS
from lda_fast.engines import METHODS

TOOLS = {**{name: partial(run_lda_fast, method=name) for name in METHODS}, **PEERS}
# Our methods choose their own number of passes.
STOPS = {
    "mallet": (100, 200, 300, 500, 700, 1000),
    "tomotopy": (25, 50, 100, 200, 400),
    "topica_warp": (100, 300),
    "topica_cvb0": (50,),
    **dict.fromkeys(["sklearn_online", "sklearn_batch", "gensim"], (10,)),
}


def tool_and_stops(text: str) -> tuple[str, tuple[int | None, ...]]:
    name, _, stops = text.partition(":")
    if name not in TOOLS:
        raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(TOOLS)}")
    return name, tuple(map(int, stops.split(","))) if stops else STOPS.get(name, (None,))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help=f"a path, or: {', '.join(corpora.BUILDERS)}")
    parser.add_argument("--topics", nargs="+", type=int, default=[20, 100])
    parser.add_argument("--tools", nargs="+", type=tool_and_stops, help="default: all")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--results", type=Path, default="race.jsonl")
    arguments = parser.parse_args()
    tools = arguments.tools or list(map(tool_and_stops, TOOLS))
    for source in arguments.corpora:
        name, counts = corpora.load(source)
        train, test = scoring.hold_out(counts)
        for n_topics, seed, (tool, stops) in product(arguments.topics, arguments.seeds, tools):
            for fit in TOOLS[tool](Job(train, n_topics, stops, seed=seed)):
                result = {
                    **{"corpus": name, "n_topics": n_topics, "tool": tool, "seed": seed},
                    **{"passes": fit.passes, "default": stops == (None,), "seconds": fit.seconds},
                    "perplexity": scoring.perplexity(fit.topic_word, fit.alpha, test),
                    "npmi": scoring.npmi(fit.topic_word, train),
                }
                print(line := json.dumps(result), flush=True)
                with arguments.results.open("a") as file:
                    print(line, file=file)


if __name__ == "__main__":
    main()
