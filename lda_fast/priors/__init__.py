"""Prior learning in pure Python: count summaries in, priors out."""

from lda_fast.priors.minka import LEARNERS, MinkaLearner
from lda_fast.priors.records import CountSummary, Histogram, Priors

__all__ = ["LEARNERS", "CountSummary", "Histogram", "MinkaLearner", "Priors"]
