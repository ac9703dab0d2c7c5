"""The choices of `priors=`: a rule for the document prior, and one for the word prior."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lda_fast.priors.hierarchy import Hierarchical
from lda_fast.priors.minka import Minka, has_finite_optimum
from lda_fast.priors.records import GREATEST_PRIOR, LEAST_PRIOR, Priors
from lda_fast.priors.slice import Gamma, Symmetric
from lda_fast.priors.summary import CountSummary, Polya

type Rule = Minka | Symmetric | Hierarchical


@dataclass(frozen=True)
class Learner:
    docs: Rule | None  # None keeps the prior as it is
    words: Rule | None

    @property
    def draws(self) -> bool:
        return self.docs is not None and self.docs.draws

    @property
    def by_word(self) -> bool:
        return self.words is not None and self.words.asymmetric

    def for_given(self, given: Priors) -> "Learner":
        """A rule for one beta would flatten an array that the user has shaped."""
        return self if given.flat or self.by_word else replace(self, words=None)

    def update(self, priors: Priors, summary: CountSummary, rng: np.random.Generator) -> Priors:
        docs, words = summary.sides(len(priors.alpha))
        if self.docs and len(priors.alpha) > 1:
            alpha, evenness = _updated(self.docs, docs, priors.alpha, priors.alpha_evenness, rng)
            priors = replace(priors, alpha=np.full(docs.n_columns, alpha), alpha_evenness=evenness)
        if self.words:
            start = np.atleast_1d(priors.beta)
            beta, evenness = _updated(self.words, words, start, priors.beta_evenness, rng)
            priors = replace(
                priors, beta=beta if self.by_word else float(beta[0]), beta_evenness=evenness
            )
        return priors

    def undetermined(self, priors: Priors, summary: CountSummary) -> list[str]:
        """The priors whose size comes from the hyperprior or a bound, and not from the data."""
        rules = {"alpha": self.docs if len(priors.alpha) > 1 else None, "beta": self.words}
        return [
            name
            for (name, rule), table in zip(
                rules.items(), summary.sides(len(priors.alpha)), strict=True
            )
            if rule and not has_finite_optimum(table, rule.asymmetric)
        ]


def _updated(
    rule: Rule,
    table: Polya,
    values: NDArray[np.float64],
    evenness: float | None,
    rng: np.random.Generator,
) -> tuple[NDArray[np.float64], float | None]:
    if not rule.asymmetric:
        table, values = table.pooled(), values.mean(keepdims=True)
    values, evenness = rule.update(table, values, evenness, rng)
    # The last bits of digamma and log can vary with the CPU, and must not reach the sampler.
    values = np.clip(values.astype(np.float32).astype(np.float64), LEAST_PRIOR, GREATEST_PRIOR)
    return values, evenness and float(np.float32(evenness))


DOC_RULES: dict[str, Rule] = {
    "S": Symmetric(Gamma(1, 1e-2)),
    "A": Hierarchical(Gamma(1, 1e-2), Gamma(1, 1e-4)),
}
WORD_RULES: dict[str, Rule] = {
    "S": Symmetric(Gamma(1, 1e-4)),
    "A": Hierarchical(Gamma(1, 1e-4), Gamma(1, 1e-6)),
}
LEARNERS: dict[str, Learner | None] = {
    "optimize": Learner(Minka(True, 100), Minka(False, 1)),
    "optimize_symmetric": Learner(Minka(False, 100), Minka(False, 1)),
    "optimize_asymmetric": Learner(Minka(True, 100), Minka(True, 1e4)),
    "optimize_beta": Learner(None, Minka(False, 1)),
    "fixed": None,
    **{d + w: Learner(DOC_RULES[d], WORD_RULES[w]) for w in "SA" for d in "SA"},
}
