"""Plots of how fits went: their convergence, and the choice of K."""

from lda_fast.estimator import LDA, Choice
from lda_fast.report._pyplot import Figure
from lda_fast.report.panels import panels

TRACES = {
    "log_likelihood_per_token": "log-likelihood per token",
    "alpha_sum": "sum of alpha",
    "beta": "beta",
}
CRITERIA = {
    "perplexity": "held-out perplexity (lower is better)",
    "coherence": "coherence, NPMI (higher is better)",
    "stability": "stability across seeds",
}


def plot_convergence(model: LDA, *others: LDA) -> Figure:
    """The log-likelihood and the priors against the passes, with a line for each model."""
    picture, grid = panels(len(TRACES), 3.3, 2.6)
    for (name, label), axes in zip(TRACES.items(), grid, strict=True):
        for history in (own.history_ for own in (model, *others)):
            axes.plot([r["iteration"] for r in history], [r[name] for r in history], ".-")
        axes.set(xlabel="pass", ylabel=label)
    return picture


def plot_choice(choice: Choice) -> Figure:
    """What `choose_k` measured, with one standard deviation over the seeds, and its choice."""
    table, counts = choice.table, choice.table["n_topics"]
    picture, grid = panels(len(CRITERIA), 3.4, 2.8)
    for (name, title), axes in zip(CRITERIA.items(), grid, strict=True):
        spread = table[f"{name}_sd"] if f"{name}_sd" in table.columns else None
        axes.errorbar(counts, table[name], spread, fmt="o-", markersize=4)
        axes.axvline(choice.n_topics, color="0.5", linestyle=":")
        axes.set(xscale="log" if counts[-1] >= 8 * counts[0] else "linear", xlabel="topics")
        axes.set_xticks(counts, map(str, counts))
        axes.minorticks_off()
        axes.set_title(title, size=9)
    return picture
