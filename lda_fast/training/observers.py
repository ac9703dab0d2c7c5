"""The progress bar and checkpoints, as observers of the loop."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from lda_fast._base.errors import check_integer
from lda_fast._base.files import PathLike, check_writable, replacing
from lda_fast.model import save_model
from lda_fast.training.loop import Observer, Run


def checkpoints(path: PathLike, every: int) -> Observer:
    check_integer("checkpoint_every", every, 1)
    check_writable(path)

    def save(run: Run) -> None:
        if run.iteration % every == 0 or run.iteration == run.settings.n_iter:
            with replacing(path) as file:
                save_model(run.capture(), file)

    return save


@contextmanager
def progress_bar(show: bool | None, done: int, total: int) -> Iterator[Observer]:
    with _bar(show, desc="Starting", initial=done, total=total or None, unit=" passes") as bar:

        def advance(run: Run) -> None:
            if bar is None:
                return
            if run.history:
                per_token = run.history[-1]["log_likelihood_per_token"]
                bar.set_postfix_str(f"log-likelihood {per_token:.3f}/token", refresh=False)
            bar.set_description_str("Training", refresh=False)
            bar.total = run.settings.n_iter  # which convergence can bring forward
            bar.update()

        yield advance


@contextmanager
def counter(show: bool | None, total: int, unit: str) -> Iterator[Callable[[], object]]:
    """A bar that each call moves on by one."""
    with _bar(show, total=total, unit=f" {unit}") as bar:
        yield (lambda: None) if bar is None else bar.update


def _bar(show: bool | None, **options: Any) -> AbstractContextManager[Any]:
    """If `show` is None, the bar appears only on a terminal or in a notebook."""
    if show is None:
        show = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not show:
        return nullcontext()

    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # tqdm's monitor thread would outlive the call

    return Bar(miniters=1, **options)
