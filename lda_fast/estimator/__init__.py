"""`LDA`, and the functions that take several: they check arguments and put the layers together."""

from lda_fast.estimator.choice import Choice, choose_k
from lda_fast.estimator.lda import LDA, Step
from lda_fast.estimator.scores import r_hat, stability

__all__ = ["LDA", "Choice", "Step", "choose_k", "r_hat", "stability"]
