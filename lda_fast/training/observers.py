"""The progress bar and checkpoints, as observers of the loop."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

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
    """If `show` is None, the bar appears only on a terminal or in a notebook."""
    if show is None:
        show = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not show:
        yield lambda run: None
        return

    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # tqdm's monitor thread would outlive the call

    with Bar(desc="Starting", initial=done, total=total or None, unit=" passes", miniters=1) as bar:

        def advance(run: Run) -> None:
            if run.history:
                per_token = run.history[-1]["log_likelihood_per_token"]
                bar.set_postfix_str(f"log-likelihood {per_token:.3f}/token", refresh=False)
            bar.set_description_str("Training", refresh=False)
            bar.total = run.settings.n_iter  # which convergence can bring forward
            bar.update()

        yield advance
