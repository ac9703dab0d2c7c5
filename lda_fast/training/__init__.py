"""The one training loop, and what watches it."""

from lda_fast.training.loop import Observer, Run, train
from lda_fast.training.observers import checkpoints, progress_bar
from lda_fast.training.update import add_documents

__all__ = [
    "Observer",
    "Run",
    "add_documents",
    "checkpoints",
    "progress_bar",
    "train",
]
