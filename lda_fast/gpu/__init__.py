"""Fitting and inference on an NVIDIA GPU. This is the only importer of CuPy."""

from lda_fast._base.extras import needing

with needing("cuda", "device='cuda'"):
    from lda_fast.gpu.card import check_card
    from lda_fast.gpu.engine import starting_on_gpu
    from lda_fast.gpu.inference import transform_on_gpu

__all__ = ["check_card", "starting_on_gpu", "transform_on_gpu"]
