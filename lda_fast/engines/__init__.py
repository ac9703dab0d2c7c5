"""One engine per method, all behind one protocol."""

from lda_fast.engines.gibbs import Gibbs
from lda_fast.engines.protocol import Counts, Engine, Job, Method, Snapshot, Table

METHODS: dict[str, type[Method]] = {Gibbs.name: Gibbs}

__all__ = ["METHODS", "Counts", "Engine", "Gibbs", "Job", "Method", "Snapshot", "Table"]
