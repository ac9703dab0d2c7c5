"""MALLET's files and ways: what `lda-fast-mallet` runs, and its state files as models."""

from lda_fast.compat.mallet.state import read_state, write_state

__all__ = ["read_state", "write_state"]
