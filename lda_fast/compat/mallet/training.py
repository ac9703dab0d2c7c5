"""MALLET's settings for training, in terms of `LDA`."""

from collections.abc import Callable
from dataclasses import dataclass

from lda_fast._base.errors import check_integer
from lda_fast.compat._shared import without_notes_on_empty_rows
from lda_fast.compat.mallet.instances import Instances
from lda_fast.compat.mallet.state import State
from lda_fast.corpus import Corpus
from lda_fast.engines import Gibbs
from lda_fast.estimator import LDA, Step


@dataclass(frozen=True)
class Training:
    """With the names and defaults of train-topics. `alpha` is a sum, and the seed 0 is none."""

    num_topics: int = 10
    alpha: float = 5.0
    beta: float = 0.01
    num_iterations: int = 1000
    num_threads: int | None = None
    random_seed: int = 0
    optimize_interval: int = 0
    optimize_burn_in: int = 200
    use_symmetric_alpha: bool = False

    def optimizes_at(self, iteration: int) -> bool:
        interval = self.optimize_interval
        return interval > 0 and iteration > self.optimize_burn_in and iteration % interval == 0

    def run(
        self, start: Instances | State, callback: Callable[[Step], object] | None = None
    ) -> State:
        """A state brings its own topics and priors."""
        state, instances = (start, start.instances) if isinstance(start, State) else (None, start)
        n_topics = len(state.alpha) if state else check_integer("num_topics", self.num_topics, 1)
        learned = "optimize_symmetric" if self.use_symmetric_alpha else "optimize"
        model = LDA(
            n_topics,
            method=Gibbs(
                burn_in=self.optimize_burn_in, prior_interval=self.optimize_interval or None
            ),
            n_iter=self.num_iterations,
            alpha=state.alpha if state else self.alpha / n_topics,
            beta=state.beta if state else self.beta,
            priors=learned if self.optimize_interval else "fixed",
            init=state.topics if state else "auto",
            average=False,
            n_jobs=self.num_threads,
            random_state=self.random_seed % 2**64 or None,
            progress=False,
        )
        with without_notes_on_empty_rows():
            model.fit(Corpus(instances.tokens, ordered=True), callback=callback)
        return State.of_model(instances, model)
