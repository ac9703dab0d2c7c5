"""Time every public operation, on corpora of unusual shapes. Linux only.

python -m bench.everything                       # the peer's time over ours, on one core
python -m bench.everything --only transform --cases lines:250 --effort 10
python -m bench.everything --growth              # ten times the documents: time and memory
"""

import argparse
import logging
import re
import sys
import tempfile
import tracemalloc
import warnings
from functools import cache
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

from bench.drop_ins import one_core
from bench.jobs import Fit
from bench.operations import OPERATIONS, Operation
from bench.shapes import SHAPES, Case, draw
from bench.tables import print_header, print_row

CASES = "small:17 lines:2 lines:250 books:2000 vocabulary:17 cells:250"
TOKENS_PER_DOCUMENT = 20  # what a document costs a peer, beyond its tokens
ENOUGH_SECONDS, MOST_REPEATS = 0.5, 50


def seconds(call) -> float:
    """A peer that returns a `Fit` has timed itself."""
    times: list[float] = []
    while sum(times) < ENOUGH_SECONDS and len(times) < MOST_REPEATS:
        started, result = perf_counter(), call()
        times.append(result.seconds if isinstance(result, Fit) else perf_counter() - started)
    return median(times)


def peak_bytes(call) -> int:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def n_documents(operation: Operation, name: str, n_topics: int, effort: float) -> int:
    """As many as the peer gets through in a few seconds."""
    starts = draw(name)[1]
    costs = starts[1:] + TOKENS_PER_DOCUMENT * np.arange(1, len(starts))
    most = effort * operation.tokens / (1 + operation.by_topics * n_topics / 100)
    return max(int(np.searchsorted(costs, most)), 2)


def ratio(operation: Operation, case_of, n_docs: int) -> str:
    ours, theirs = map(seconds, operation.calls(case_of(n_docs)))
    print(f"{operation.name}, {n_docs} documents: {ours:.3g} s, {theirs:.3g} s", file=sys.stderr)
    return f"{theirs / ours:,.{int(theirs < 10 * ours)}f}"


def growth(operation: Operation, case_of, n_docs: int) -> str:
    tenth = max(n_docs // 10, 1)
    few, many = (next(operation.calls(case_of(n))) for n in (tenth, 10 * tenth))
    return " / ".join(f"{measure(many) / measure(few):.1f}" for measure in (seconds, peak_bytes))


def column(operations: list[Operation], name: str, n_topics: int, arguments) -> list[str]:
    with tempfile.TemporaryDirectory() as work:

        @cache
        def case_of(n_docs: int) -> Case:
            return Case(name, n_topics, n_docs, Path(tempfile.mkdtemp(dir=work)))

        measure = growth if arguments.growth else ratio
        return [
            measure(own, case_of, n_documents(own, name, n_topics, arguments.effort))
            if own.applies(SHAPES[name], n_topics)
            else ""
            for own in operations
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=CASES.split(), metavar="SHAPE:K")
    parser.add_argument("--only", default="", metavar="REGEX", help="of the operations' names")
    parser.add_argument("--effort", type=float, default=1, help="more takes more of each shape")
    parser.add_argument("--growth", action="store_true")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    operations = [own for own in OPERATIONS if re.search(arguments.only, own.name)]
    columns = []
    with one_core():
        for case in arguments.cases:
            name, n_topics = case.split(":")
            print(case, file=sys.stderr)
            columns.append(column(operations, name, int(n_topics), arguments))
    print_header("Operation", "Peer", *(case.replace(":", ", K=") for case in arguments.cases))
    for operation, *cells in zip(operations, *columns, strict=True):
        print_row(operation.name, operation.peer, *cells)


if __name__ == "__main__":
    main()
