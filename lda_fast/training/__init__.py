"""The one training loop, and what watches it."""

from lda_fast.training.loop import Observer, Run, train
from lda_fast.training.observers import checkpoints, progress_bar

__all__ = ["Observer", "Run", "checkpoints", "progress_bar", "train"]
