"""Validated, read-only documents, and the ways to make them."""

from lda_fast.corpus.coerce import Documents, as_corpus
from lda_fast.corpus.corpus import Corpus
from lda_fast.corpus.protocol import Training
from lda_fast.corpus.readers import read
from lda_fast.corpus.stop_words import stop_list
from lda_fast.corpus.stream import Stream, is_streamed_source
from lda_fast.corpus.text import Tokenizer

__all__ = [
    "Corpus",
    "Documents",
    "Stream",
    "Tokenizer",
    "Training",
    "as_corpus",
    "is_streamed_source",
    "read",
    "stop_list",
]
