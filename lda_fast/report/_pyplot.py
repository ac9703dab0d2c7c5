"""Matplotlib, which is an extra."""

from lda_fast._base.extras import needing

with needing("report", "plotting"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.pyplot import figure
    from matplotlib.ticker import PercentFormatter
    from matplotlib.tri import Triangulation

__all__ = ["Axes", "Figure", "PercentFormatter", "Triangulation", "figure"]
