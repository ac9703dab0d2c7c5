"""The scores of a model, and of several against each other."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.errors import check_choice, check_integer, check_seed
from lda_fast._base.frame import Frame
from lda_fast.corpus import Documents
from lda_fast.estimator.fitted import Fitted
from lda_fast.evaluation import Comparison, compare_on, compare_training_tokens
from lda_fast.evaluation.coherence import coherence
from lda_fast.evaluation.particles import MOST_PARTICLES, Chains
from lda_fast.evaluation.perplexity import (
    check_scorable,
    completion_perplexity,
    held_out_word_perplexity,
)
from lda_fast.evaluation.ranking import diversity
from lda_fast.evaluation.stability import match, profiles_of, r_hats
from lda_fast.model import Model

PERPLEXITIES = ("completion", "left_to_right", "held_out_words")


class Scores(Fitted):
    def perplexity(self, data: Documents, *, method: str = "completion") -> float:
        """Perplexity of held-out data. Lower is better, and the methods are not comparable.

        Parameters
        ----------
        method : str
            "completion" infers each document's proportions from a random half of its tokens, and
            scores the other half. The halves depend only on the document. "left_to_right" is from
            `log_likelihood`. "held_out_words" scores tokens that were withheld from the training
            documents: see `Corpus.hold_out_words`.
        """
        check_choice("method", method, PERPLEXITIES)
        corpus = self.to_corpus(data)
        if method == "completion":
            return completion_perplexity(self._inference, corpus, self._n_threads)
        if method == "held_out_words":
            proportions = self.doc_topic_
            return held_out_word_perplexity(self._inference, proportions, corpus, self._n_threads)
        check_scorable(corpus)
        return float(np.exp(-self.log_likelihood(corpus).sum() / corpus.n_tokens))

    def log_likelihood(
        self,
        data: Documents,
        *,
        n_particles: int = 10,
        resample: bool = False,
        unbiased: bool = False,
        random_state: int = 0,
    ) -> NDArray[np.float64]:
        """The log probability of each held-out document, by left-to-right (Wallach et al. 2009).

        The defaults are those of MALLET's evaluate-topics.

        Parameters
        ----------
        resample : bool
            Draw the earlier tokens' topics again before each token. The time then grows with the
            square of a document's length.
        unbiased : bool
            Also draw the particles in proportion to their weights. Only then does the estimate
            tend to the true value as `n_particles` grows.
        """
        chains = self._chains("n_particles", n_particles, random_state)
        return chains.left_to_right(self.to_corpus(data), resample, unbiased, self._n_threads)

    def sample_proportions(
        self, data: Documents, n_draws: int = 100, *, random_state: int = 0
    ) -> NDArray[np.float64]:
        """Posterior draws of topic proportions, of shape (n_docs, n_draws, n_topics).

        Each draw ends a chain of its own. The topics are held fixed.
        """
        chains = self._chains("n_draws", n_draws, random_state)
        return chains.draw_proportions(self.to_corpus(data), self._n_threads)

    def coherence(
        self,
        data: Documents = None,
        *,
        measure: str = "npmi",
        n_words: int | None = None,
        window: int | None = None,
        gensim: bool = False,
        per_topic: bool = False,
    ) -> Any:
        """How often the topics' top words occur together. Higher is better.

        Parameters
        ----------
        data : optional
            The documents to count in; by default, those just fitted.
        measure : "npmi", "u_mass" or "c_v"
        n_words : int, optional
            Top words of each topic: 10, or 20 with `gensim`.
        window : int, optional
            In tokens: 10 for "npmi" and 110 for "c_v". For "u_mass", and for counts, whose words
            have no order, a window is a whole document.
        gensim : bool
            Count windows as gensim's CoherenceModel does, to get its figures.
        per_topic : bool
            Return an array of shape (n_topics,), and not its mean.
        """
        reference = self._given_or_training(data)
        scores = coherence(
            self._model, reference, self._n_threads, measure, n_words, window, gensim
        )
        return scores if per_topic else float(scores.mean())

    def diversity(self, n_words: int = 25) -> float:
        """The share of all the topics' top words that are different. 1 means that none repeats."""
        return diversity(self._model, check_integer("n_words", n_words, 1))

    def diagnostics(self, data: Documents = None, *, n_words: int = 20) -> Frame:
        """MALLET's twelve diagnostics, a row for each topic; by default on the documents fitted."""
        columns = self._reading(data).diagnostics(check_integer("n_words", n_words, 1))
        return Frame({"topic": np.arange(len(self.alpha_)), **columns})

    def compare(self, other: Fitted, data: Documents | None = None) -> Comparison:
        """How this model's topics split among another's, whose number can differ.

        Without `data`, both must have been fitted by samplers to the same documents, and their
        tokens' last topics are compared. Otherwise each token of `data` takes its most probable
        topic in each model, which must have the same vocabulary.
        """
        ours, theirs = _records([self, other])
        if data is None:
            return compare_training_tokens(ours, theirs)
        return compare_on(ours, theirs, self.to_corpus(data), self._n_threads)

    def align(self, other: Fitted) -> Frame:
        """Pair the topics one to one with another model's, so that the pairs are most alike.

        The columns are `topic`, `other_topic`, `similarity` (from 0 to 1) and the top words of
        both. If the other model has too few topics, those left over have the partner -1.
        """
        partners, similarities = match(*map(profiles_of, _records([self, other])))
        theirs = [*map(" ".join, other.top_words(6)), ""]
        return Frame(
            {
                "topic": np.arange(len(partners)),
                "other_topic": partners,
                "similarity": similarities,
                "words": map(" ".join, self.top_words(6)),
                "other_words": [theirs[k] for k in partners],
            }
        )

    def _chains(self, name: str, n_chains: int, seed: int) -> Chains:
        n_chains = check_integer(name, n_chains, 1, MOST_PARTICLES)
        seed = check_seed(seed)
        return Chains(self._model, self._inference, n_chains, seed)


def stability(models: Iterable[Fitted]) -> NDArray[np.float64]:
    """For each topic of the first model, its mean similarity to its partners in the others.

    Near 1, the topic is found from any seed. See `LDA.align`.
    """
    first, *others = _records(models)
    profiles = profiles_of(first)
    return np.asarray(np.mean([match(profiles, profiles_of(other))[1] for other in others], axis=0))


def r_hat(models: Iterable[Fitted]) -> dict[str, float]:
    """R-hat of the log-likelihood and any learned priors, over the last half of each `history_`.

    The models must differ only in their seeds. Near 1, their chains cannot be told apart.
    """
    records = _records(models)
    kinds = {
        (m.fingerprint, s.method, s.priors, s.start.alpha.tobytes(), float(np.sum(s.start.beta)))
        for m in records
        for s in [m.settings]
    }
    if len(kinds) > 1:
        raise ValueError(
            "the models must have the same documents, number of topics, method and priors"
        )
    if len({model.settings.seed for model in records}) < len(records):
        raise ValueError("the models must each have a seed of their own")
    return r_hats(records)


def _records(models: Iterable[Fitted]) -> list[Model]:
    given = list(models) if isinstance(models, Iterable) else [models]
    for model in given:
        if not isinstance(model, Fitted):
            raise ValueError(f"each model must be an LDA, not {model!r:.40}")
    if len(given) < 2:
        raise ValueError("there must be at least two models to compare")
    records = [model._model for model in given]
    if len({(model.n_words, model.vocabulary) for model in records}) > 1:
        raise ValueError("the models must have the same vocabulary; fit them to one Corpus")
    return records
