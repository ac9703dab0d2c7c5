"""The steps around a fit, beside their peers: splitting text, coherence and left-to-right.

python -m bench.analysis splitting imdb linuxdoc wordnet
python -m bench.analysis coherence imdb linuxdoc wordnet --topics 20 100
python -m bench.analysis left_to_right imdb linuxdoc wordnet --topics 20 100 1000
"""

import argparse
import tempfile
import warnings
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

from bench import corpora, peers, scoring
from bench.jobs import Job
from bench.tables import print_header, print_row
from lda_fast import LDA, Corpus, LDAWarning, read


def timed(function, *arguments, repeats: int = 1, **options):
    """The median seconds, and the result."""
    seconds = []
    for _ in range(repeats):
        start, result = perf_counter(), function(*arguments, **options)
        seconds.append(perf_counter() - start)
    return median(seconds), result


def texts_of(source: str) -> list[str]:
    return corpora.BUILDERS[source]() if source in corpora.BUILDERS else list(read(source).texts)


def splitting(sources: list[str], _topics: list[int]) -> None:
    from sklearn.feature_extraction.text import CountVectorizer

    print_header("Corpus", "CountVectorizer, s", "from_texts, s", "Ratio", "With phrases, s")
    for source in sources:
        texts, vectorizer = texts_of(source), CountVectorizer(stop_words="english", min_df=5)
        theirs = timed(vectorizer.fit_transform, texts, repeats=5)[0]
        ours = timed(Corpus.from_texts, texts, repeats=5)[0]
        phrases = timed(Corpus.from_texts, texts, phrases=True)[0]
        print_row(source, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}", f"{phrases:.2f}")


def by_gensim(topics, docs, dictionary, measure: str) -> float:
    from gensim.models import CoherenceModel

    given = {"topics": topics, "texts": docs, "dictionary": dictionary}
    return CoherenceModel(**given, coherence=measure, topn=10, processes=1).get_coherence()


def by_tomotopy(topics, holder, measure: str) -> float:
    from tomotopy.coherence import Coherence

    targets = {word for words in topics for word in words}
    scorer = Coherence(holder, coherence=measure, targets=targets, top_n=10)
    return float(np.mean([scorer.get_score(words=words) for words in topics]))


def coherence(sources: list[str], topic_counts: list[int]) -> None:
    """Each tool starts from its own prepared corpus, and scores the same ten words a topic."""
    from gensim.corpora import Dictionary
    from tomotopy.utils import Corpus as TomotopyCorpus

    columns = ("Ours, s", "Times faster than gensim", "Than tomotopy", "Difference from gensim")
    print_header("Corpus", "K", "Measure", *columns)
    for source in sources:
        docs = [doc for doc in Corpus.from_texts(texts_of(source)) if doc]
        corpus, dictionary, holder = Corpus.from_tokens(docs), Dictionary(docs), TomotopyCorpus()
        for doc in docs:
            holder.add_doc(doc)
        for n_topics in topic_counts:
            model = LDA(n_topics, random_state=0).fit(corpus)
            model.n_jobs, topics = 1, model.top_words(10)
            for measure, name in (("npmi", "c_npmi"), ("c_v", "c_v")):
                ours = timed(model.coherence, measure=measure, repeats=5)[0]
                gensim, expected = timed(by_gensim, topics, docs, dictionary, name)
                tomotopy = timed(by_tomotopy, topics, holder, name)[0]
                gap = abs(model.coherence(measure=measure, gensim=True, n_words=10) - expected)
                ratios = (f"{seconds / ours:.1f}" for seconds in (gensim, tomotopy))
                print_row(source, n_topics, measure, f"{ours:.3f}", *ratios, f"{gap:.0e}")


def left_to_right(sources: list[str], topic_counts: list[int]) -> None:
    """Both score MALLET's own state after 100 sweeps, with 10 particles, on one thread."""
    columns = ("Ours, s", "Times faster", "Log-likelihood", "MALLET's")
    print_header("Corpus", "K", "Resampling", *columns)
    for source in sources:
        name, counts = corpora.load(source)
        train, test = scoring.hold_out(counts)
        rng, words = np.random.default_rng(0), list(map(str, range(train.shape[1])))
        docs = [rng.permutation(doc)[:2000] for doc in scoring.documents(test)]
        held_out = Corpus.from_tokens([words[w] for w in doc] for doc in docs)
        for n_topics in topic_counts:
            with tempfile.TemporaryDirectory() as folder:
                peers.write_for_mallet(Path(folder, "held_out"), docs, len(words))
                printed = peers.call_mallet(
                    Job(train, n_topics, (100,), learn_priors=False), folder
                )
                _, beta, alpha, topics = peers.mallet_state(Path(folder, "100"), n_topics)
            state = {"alpha": alpha, "beta": beta, "init": topics, "priors": "fixed", "n_iter": 0}
            model = LDA(n_topics, **state, n_jobs=1).fit(Corpus.from_matrix(train, words))
            for resample in (False, True):
                rows = (line.split() for line in printed.splitlines())
                theirs = np.array([r[1:] for r in rows if r[0] == str(resample).lower()], float)
                part = held_out[: len(docs) // 25] if resample else held_out
                runs = [
                    timed(model.log_likelihood, part, resample=resample, random_state=seed)
                    for seed in range(len(theirs))
                ]
                ours = np.array([(seconds, scores.sum()) for seconds, scores in runs])
                seconds = np.median(ours[:, 0])
                sums = (
                    f"{r[:, 1].mean():,.0f} ± {r[:, 1].std(ddof=1):.0f}" for r in (ours, theirs)
                )
                ratio = f"{np.median(theirs[:, 0]) / seconds:.1f}"
                print_row(
                    name, n_topics, "yes" if resample else "no", f"{seconds:.3f}", ratio, *sums
                )


def main() -> None:
    steps = {step.__name__: step for step in (splitting, coherence, left_to_right)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--topics", type=int, nargs="+", default=[100])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", LDAWarning)
    steps[arguments.step](arguments.corpora, arguments.topics)


if __name__ == "__main__":
    main()
