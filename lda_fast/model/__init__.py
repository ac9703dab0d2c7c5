"""A fitted model: its record, its topics, inference for new documents, and its file."""

from lda_fast.model.file import load_model, save_model
from lda_fast.model.inference import Inference
from lda_fast.model.record import Model, Settings

__all__ = ["Inference", "Model", "Settings", "load_model", "save_model"]
