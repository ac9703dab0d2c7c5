"""What the plots share: a grid of panels, and topics chosen by number or name."""

from collections.abc import Iterable

from lda_fast._base.errors import check_integer
from lda_fast.estimator import LDA
from lda_fast.report._pyplot import Axes, Figure, figure

MOST_BY_DEFAULT, COLUMNS = 12, 4


def topic_number(model: LDA, topic: int | str) -> int:
    if not isinstance(topic, str):
        return check_integer("a topic", topic, 0, len(model.alpha_) - 1)
    if topic not in model.topic_names_:
        raise ValueError(f"there is no topic named {topic!r}; see topic_names_")
    return model.topic_names_.index(topic)


def chosen_topics(model: LDA, topics: Iterable[int | str] | None) -> list[int]:
    """By default the largest."""
    if topics is None:
        return sorted((-model.topic_shares_).argsort(kind="stable")[:MOST_BY_DEFAULT].tolist())
    if isinstance(topics, str) or not isinstance(topics, Iterable):
        topics = [topics]
    if not (chosen := [topic_number(model, topic) for topic in topics]):
        raise ValueError("topics must list at least one topic")
    return chosen


def panels(n_panels: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """The size is that of one panel, in inches."""
    n_rows = -(-n_panels // COLUMNS)
    n_columns = -(-n_panels // n_rows)
    picture = figure(figsize=(width * n_columns, height * n_rows), layout="constrained")
    grid = [picture.add_subplot(n_rows, n_columns, place + 1) for place in range(n_panels)]
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    return picture, grid
