"""One engine per method, all behind one protocol."""

from lda_fast.engines.cvb0 import CVB0
from lda_fast.engines.gibbs import Gibbs
from lda_fast.engines.online import SCVB0, SDM, SVB, VB
from lda_fast.engines.partial import PartialGibbs, PolyaUrn
from lda_fast.engines.protocol import (
    FIRST_TOPICS,
    SHELVED,
    Counts,
    Distant,
    Engine,
    Job,
    Method,
    Snapshot,
    Start,
    Starter,
    Table,
)

METHODS: dict[str, type[Method]] = {
    "gibbs": Gibbs,
    "cvb0": CVB0,
    "sdm": SDM,
    "scvb0": SCVB0,
    "vb": VB,
    "svb": SVB,
    "polya_urn": PolyaUrn,
    "partial_gibbs": PartialGibbs,
}

__all__ = [
    "CVB0",
    "FIRST_TOPICS",
    "METHODS",
    "SCVB0",
    "SDM",
    "SHELVED",
    "SVB",
    "VB",
    "Counts",
    "Distant",
    "Engine",
    "Gibbs",
    "Job",
    "Method",
    "PartialGibbs",
    "PolyaUrn",
    "Snapshot",
    "Start",
    "Starter",
    "Table",
]
