"""Matplotlib figures of models and priors. They need: pip install "lda_fast[report]"."""

from lda_fast.report.fits import plot_choice, plot_convergence
from lda_fast.report.simplex import plot_alpha_sweep, plot_dirichlet, plot_topic_simplex
from lda_fast.report.topics import plot_prevalence, plot_shares, plot_words

__all__ = [
    "plot_alpha_sweep",
    "plot_choice",
    "plot_convergence",
    "plot_dirichlet",
    "plot_prevalence",
    "plot_shares",
    "plot_topic_simplex",
    "plot_words",
]
