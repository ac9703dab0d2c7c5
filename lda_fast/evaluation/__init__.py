"""Scores of a model."""

from lda_fast.evaluation.likelihood import log_joint
from lda_fast.evaluation.perplexity import completion_perplexity

__all__ = ["completion_perplexity", "log_joint"]
