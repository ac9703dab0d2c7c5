"""The report's size, and how long it takes to write and to open. Needs `chromium` on PATH.

python -m bench.report imdb --topics 200 --documents 200000
"""

import argparse
import shutil
import tempfile
from datetime import date, timedelta
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench.analysis import texts_of, timed
from bench.tables import print_header, print_row
from lda_fast import LDA, Corpus


def seconds_to_open(page: Path) -> float:
    """Until the last chart of the first view is drawn: the median of five, with no cache."""
    seconds = []
    with sync_playwright() as playwright:
        program, quiet = shutil.which("chromium"), ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        for _ in range(5):
            (tab := browser.new_page(offline=True)).goto(page.as_uri())
            tab.wait_for_selector("#trends section:last-child .point")
            seconds.append(tab.evaluate("performance.now()") / 1000)
            tab.close()
    return sorted(seconds)[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="Its texts are repeated as often as needed.")
    parser.add_argument("--topics", type=int, default=200)
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--output", type=Path, help="Keep the page here.")
    arguments = parser.parse_args()

    docs = range(arguments.documents)
    metadata = {
        "date": [date(2010, 1, 1) + timedelta(5000 * d // len(docs)) for d in docs],
        "group": [f"group {d % 20}" for d in docs],
    }
    texts = islice(cycle(texts_of(arguments.corpus)), len(docs))
    corpus = Corpus.from_texts(texts, metadata=metadata)
    model = LDA(arguments.topics, n_iter=20, random_state=0).fit(corpus)
    with tempfile.TemporaryDirectory() as folder:
        seconds, page = timed(model.report, (arguments.output or Path(folder, "r.html")).resolve())
        print_header("Topics", "Documents", "Writing, s", "MB", "Opening, s")
        size, opening = f"{page.stat().st_size / 1e6:.1f}", f"{seconds_to_open(page):.2f}"
        print_row(arguments.topics, f"{len(docs):,}", f"{seconds:.1f}", size, opening)


if __name__ == "__main__":
    main()
