"""A model in plain words."""

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast.model.record import Model

N_WORDS_SHOWN = 8


def effective_count(parameters: NDArray[np.float64]) -> float:
    """How many equally likely outcomes have the mean entropy of a draw from this Dirichlet."""
    digamma, total = scipy.special.digamma, parameters.sum()
    return float(np.exp(digamma(total + 1) - np.sum(parameters * digamma(parameters + 1)) / total))


def describe_priors(model: Model) -> str:
    priors, scale = model.priors, model.settings.weight_scale
    learner, alpha = model.settings.learner, priors.alpha / scale
    count = effective_count(priors.alpha)  # in tokens, and not in the units of any weights
    about = f"{count:.0f}" if count >= 2.95 else f"{count:.2g}"
    was_learned = learner and learner.docs and len(alpha) > 1 and model.iteration > 0
    learned = "was learned, and " if was_learned else ""
    text = (
        f"Alpha {learned}sums to {alpha.sum():.3g}: "
        f"a typical document has about {about} topic{'s' * (about != '1')}."
    )
    if np.ptp(alpha) > 0:
        name, share = model.topic_names[int(alpha.argmax())], alpha.max() / alpha.sum()
        text += f" It favours {name} most, at {share:.0%} of a document."
    beta = np.mean(priors.beta) / scale
    return f"{text} Beta {'averages' if priors.by_word else 'is'} {beta:.3g}."


def describe_fit(model: Model) -> str:
    settings = model.settings
    return (
        f"{settings.n_topics:,} topic{'s' * (settings.n_topics > 1)} over {model.n_words:,} "
        f"words, from {model.iteration:,} passes of {settings.method.name} with "
        f"priors={settings.priors!r}."
    )


def describe(model: Model) -> str:
    width = max(map(len, model.topic_names))
    topics = zip(
        model.topic_names, model.topic_shares(), model.top_words(N_WORDS_SHOWN), strict=True
    )
    return "\n".join(
        [
            describe_fit(model),
            describe_priors(model),
            "",
            *(
                f"{name:<{width}}  {share:>5.1%}  {' '.join(words)}"
                for name, share, words in topics
            ),
        ]
    )
