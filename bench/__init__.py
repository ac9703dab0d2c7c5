"""Benchmarks of lda_fast beside other LDA tools. See docs/benchmarks.md."""
