"""The experiment of Wallach, Mimno and McCallum (2009), on reviews with their stop words left in.

python -m bench.prior_structures --plot docs/prior-structures.png
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations, product

import numpy as np
from scipy.stats import sem

from bench import corpora
from bench.tables import print_header, print_row
from lda_fast import LDA, Corpus, stop_list

STRUCTURES = {"SS": "SS", "SA": "SA", "AS": "AS", "AA": "AA", "ASO": "optimize"}
TOPICS = (25, 50, 75, 100)
N_TRAINING, N_HELD_OUT = 1000, 1000
STOP_WORDS = stop_list("english")


def fit(train: Corpus, n_sweeps: int, case: tuple[str, int, int]) -> LDA:
    name, n_topics, seed = case
    settings = {"init": "random", "n_iter": n_sweeps, "n_jobs": 1, "progress": False}
    return LDA(n_topics, alpha=0.1, priors=STRUCTURES[name], random_state=seed, **settings).fit(
        train
    )


def stop_word_topics(model: LDA) -> float:
    """The share of the topics that have at least three stop words among their top ten."""
    return np.mean([len(STOP_WORDS.intersection(words)) >= 3 for words in model.top_words(10)])


def stop_word_spread(model: LDA, train: Corpus) -> int:
    """The fewest topics that hold 80% of the stop words' tokens."""
    is_stop = np.isin(train.vocabulary, list(STOP_WORDS))[train.tokens.words]
    tokens = np.sort(np.bincount(np.concatenate(model.token_topics_)[is_stop]))[::-1]
    return int(np.searchsorted(tokens.cumsum(), 0.8 * tokens.sum())) + 1


def distances(some: list[LDA], others: list[LDA]) -> list[float]:
    """Between fits of different seeds, which would otherwise share their random numbers."""
    pairs = (pair for pair in product(some, others) if pair[0].seed_ != pair[1].seed_)
    return [first.compare(other).variation_of_information for first, other in pairs]


def plot(measures: dict[str, dict], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3.8 * len(measures), 3.6), layout="constrained")
    for axes, (title, values) in zip(
        figure.subplots(1, len(measures)), measures.items(), strict=True
    ):
        for name in STRUCTURES:
            rows = np.array([values[name, n_topics] for n_topics in TOPICS])
            axes.errorbar(TOPICS, rows.mean(axis=1), rows.std(axis=1), label=name, capsize=2)
        axes.set(title=title, xlabel="topics", xticks=TOPICS)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--sweeps", type=int, default=1000)
    parser.add_argument("--processes", type=int)
    parser.add_argument("--plot", help="an image file to write")
    arguments = parser.parse_args()
    texts = np.random.default_rng(0).permutation(np.array(corpora.imdb(), object))
    train = Corpus.from_texts(texts[:N_TRAINING].tolist(), stop_words=None, min_df=2, max_df=1.0)
    print(train)
    seeds = range(arguments.seeds)
    cases = list(product(STRUCTURES, TOPICS, seeds))
    with ProcessPoolExecutor(arguments.processes) as pool:
        fits = dict(zip(cases, pool.map(partial(fit, train, arguments.sweeps), cases), strict=True))
    models = {(name, k): [fits[name, k, seed] for seed in seeds] for name, k, _ in cases}
    with warnings.catch_warnings(action="ignore"):  # of the words that training did not keep
        held_out = fits[cases[0]].to_corpus(texts[N_TRAINING : N_TRAINING + N_HELD_OUT].tolist())

    def each(measure) -> dict:
        return {case: list(map(measure, own)) for case, own in models.items()}

    measures = {
        "Held-out log likelihood a token": each(lambda m: -np.log(m.perplexity(held_out))),
        "Share of topics led by stop words": each(stop_word_topics),
        "Topics with 80% of the stop words": each(partial(stop_word_spread, train=train)),
        "Bits from a model of 25 topics": {
            (name, k): distances(models[name, TOPICS[0]], own) for (name, k), own in models.items()
        },
    }
    print_header("Measure", "K", *STRUCTURES)
    for (title, values), k in product(measures.items(), TOPICS):
        print_row(title, k, *(f"{np.mean(values[name, k]):.4g}" for name in STRUCTURES))
    errors = [sem(values) for values in next(iter(measures.values())).values()]
    print(f"\nThe likelihoods' standard errors are at most {max(errors):.4f}.\n")

    pairs = [*((name, name) for name in ("AS", "SS")), *combinations(("ASO", "AS", "SS"), 2)]
    print_header("K", *(f"{a} to {b}" for a, b in pairs), "AA's beta_evenness, per word")
    for k in TOPICS:
        evenness = np.mean([m.history_[-1]["beta_evenness"] for m in models["AA", k]])
        bits = (np.mean(distances(models[a, k], models[b, k])) for a, b in pairs)
        print_row(k, *(f"{value:.2f}" for value in bits), f"{evenness / train.n_words:.3g}")
    for name in ("SS", "AS", "AA"):
        print("", name, *models[name, 50][0].summary().splitlines()[:13], sep="\n")
    if arguments.plot:
        plot(measures, arguments.plot)


if __name__ == "__main__":
    main()
