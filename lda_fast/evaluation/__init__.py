"""Scores of a model, and what it says of some documents."""

from lda_fast.evaluation.comparison import Comparison, compare_on, compare_training_tokens
from lda_fast.evaluation.likelihood import log_joint
from lda_fast.evaluation.reading import Reading

__all__ = ["Comparison", "Reading", "compare_on", "compare_training_tokens", "log_joint"]
