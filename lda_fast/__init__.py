"""Fast LDA topic models, with the same result on any number of cores."""

from lda_fast._base.errors import DeviceError, LDAWarning, ModelFileError, NotFittedError
from lda_fast._base.frame import Frame
from lda_fast._base.isa import ISA
from lda_fast.corpus import Corpus, Stream, read, stop_list
from lda_fast.engines import CVB0, SCVB0, SDM, SVB, VB, Gibbs, PartialGibbs, PolyaUrn
from lda_fast.estimator import LDA, Choice, Step, choose_k, r_hat, stability
from lda_fast.evaluation import Comparison

__version__ = "0.5.0"

__all__ = [
    "CVB0",
    "ISA",
    "LDA",
    "SCVB0",
    "SDM",
    "SVB",
    "VB",
    "Choice",
    "Comparison",
    "Corpus",
    "DeviceError",
    "Frame",
    "Gibbs",
    "LDAWarning",
    "ModelFileError",
    "NotFittedError",
    "PartialGibbs",
    "PolyaUrn",
    "Step",
    "Stream",
    "choose_k",
    "r_hat",
    "read",
    "stability",
    "stop_list",
]
