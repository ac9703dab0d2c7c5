"""The Dirichlet over three topics, drawn on a triangle whose corners are the topics."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

from lda_fast._base.errors import check_integer
from lda_fast.estimator import LDA
from lda_fast.priors import Priors
from lda_fast.report._pyplot import Axes, Figure, Triangulation, figure
from lda_fast.report.panels import topic_number

CORNERS = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])
GRID_STEPS = 120
DECADES = (1.5, 8)  # the least and the most that the colours span, either side of the even density
MOST_DOCUMENTS = 3000
INCHES = 3.0


def plot_dirichlet(alpha: ArrayLike, *, n_draws: int = 1000, random_state: int = 0) -> Figure:
    """The density of a Dirichlet over three topics, and draws from it.

    `alpha` is one number or three. Each draw is the topic proportions of a possible document.

    Examples
    --------
    >>> plot_dirichlet([0.5, 2, 2]).savefig("dirichlet.png")  # doctest: +SKIP
    """
    values, names = _three(alpha), ("", "", "")
    picture, [[density, draws]] = _panels(1, 2)
    _density(density, values, names, _label(values))
    _points(draws, _draws(values, n_draws, random_state), names, f"{n_draws:,} draws")
    _colour_bar(picture)
    return picture


def plot_alpha_sweep(
    alphas: Sequence[float] = (0.3, 0.6, 1, 1.4, 2), *, n_draws: int = 1000, random_state: int = 0
) -> Figure:
    """The density and draws for each alpha. As it grows, mass moves from corners to centre."""
    if len(alphas) == 0:
        raise ValueError("alphas must hold at least one number")
    sweep, names = [_three(alpha) for alpha in alphas], ("", "", "")
    picture, panels = _panels(2, len(sweep))
    for values, (density, draws) in zip(sweep, panels.T, strict=True):
        _density(density, values, names, _label(values))
        _points(draws, _draws(values, n_draws, random_state), names, "")
    _colour_bar(picture)
    return picture


def plot_topic_simplex(
    model: LDA, topics: Sequence[int | str], *, n_draws: int = 1000, random_state: int = 0
) -> Figure:
    """How a model's alpha divides three of its topics, given by number or name, among themselves.

    Beside the density and draws from it are the training documents, if the model has them: up to
    3,000, and stronger the more of a document the three topics make up.
    """
    chosen = [topic_number(model, topic) for topic in topics]
    if len(set(chosen)) != 3 or len(chosen) != 3:
        raise ValueError(f"topics must be three different topics, not {topics!r:.60}")
    values, words = model._model.priors.alpha[chosen], model.top_words(2)
    names = [f"{model.topic_names_[k]}\n{' '.join(words[k])}" for k in chosen]
    shares = model.doc_topic_[:, chosen] if hasattr(model, "doc_topic_") else None
    picture, [panels] = _panels(1, 2 if shares is None else 3)
    _density(panels[0], values, names, _label(values))
    _points(panels[1], _draws(values, n_draws, random_state), names, f"{n_draws:,} draws")
    if shares is not None:
        shares = np.random.default_rng(random_state).permutation(shares)[:MOST_DOCUMENTS]
        weights = shares.sum(axis=1)
        strengths = np.sqrt(weights / weights.max())
        _points(panels[2], shares / weights[:, None], names, "documents", 0.6 * strengths)
    _colour_bar(picture)
    return picture


def _three(alpha: ArrayLike) -> NDArray[np.float64]:
    return Priors.checked(alpha, 1, 3).alpha


def _label(alpha: NDArray[np.float64]) -> str:
    return "alpha = " + ", ".join(f"{value:.2g}" for value in alpha[: 3 if np.ptp(alpha) else 1])


def _draws(alpha: NDArray[np.float64], n_draws: int, seed: int) -> NDArray[np.float64]:
    return np.random.default_rng(seed).dirichlet(alpha, check_integer("n_draws", n_draws, 0))


def _panels(n_rows: int, n_columns: int) -> tuple[Figure, NDArray[np.object_]]:
    picture = figure(figsize=(INCHES * n_columns + 1, INCHES * n_rows), layout="constrained")
    return picture, picture.subplots(n_rows, n_columns, squeeze=False)


def _frame(axes: Axes, names: Sequence[str], title: str) -> None:
    axes.fill(*CORNERS.T, fill=False, linewidth=0.8)
    for (x, y), name in zip(CORNERS, names, strict=True):
        side, gap = ("bottom", 0.02) if y else ("top", -0.03)
        axes.text(x, y + gap, name, ha="center", va=side, size=8, parse_math=False)
    margin = 0.2 if any(names) else 0.03
    axes.set(xlim=(-margin, 1 + margin), ylim=(-margin, CORNERS[2, 1] + margin), aspect=1)
    axes.set_title(title)
    axes.set_axis_off()


def _density(axes: Axes, alpha: NDArray[np.float64], names: Sequence[str], title: str) -> None:
    """At the middles of small triangles, since it can be infinite on the edges."""
    i, j = np.triu_indices(GRID_STEPS + 1)
    nodes = np.stack([i, j - i, GRID_STEPS - j], axis=1) / GRID_STEPS
    mesh = Triangulation(*(nodes @ CORNERS).T)
    middles = np.maximum(nodes[mesh.triangles].mean(axis=1), 1 / (3 * GRID_STEPS))
    log_density = gammaln(alpha.sum()) - gammaln(alpha).sum() + np.log(middles) @ (alpha - 1)
    ratios = (log_density - math.log(2)) / math.log(10)
    axes.tripcolor(mesh, facecolors=ratios, cmap="RdBu_r", rasterized=True)
    _frame(axes, names, title)


def _points(
    axes: Axes,
    points: NDArray[np.float64],
    names: Sequence[str],
    title: str,
    opacity: Any = 0.35,
) -> None:
    x, y = (points @ CORNERS).T
    axes.scatter(x, y, s=7, alpha=opacity, linewidths=0)
    _frame(axes, names, title)


def _colour_bar(picture: Figure) -> None:
    """One scale for all the densities, wide enough that most of each triangle is within it."""
    meshes = [own for axes in picture.axes for own in axes.collections if own.get_rasterized()]
    typical = max(abs(np.median(np.asarray(mesh.get_array()))) for mesh in meshes)
    span = float(np.clip(typical + 0.5, *DECADES))
    for mesh in meshes:
        mesh.set_clim(-span, span)
    bar = picture.colorbar(meshes[0], ax=picture.axes, shrink=0.7, extend="both")
    powers = [-int(span), 0, int(span)]
    bar.set_ticks(powers, labels=[f"{10.0**power:g}" for power in powers])
    bar.set_label("density, over that of an even spread")
