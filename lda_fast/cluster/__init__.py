"""Fitting and inference on a Dask cluster. This is the only importer of Dask."""

from lda_fast._base.extras import needing

with needing("dask", "Working on a cluster"):
    from lda_fast.cluster.client import check_client, connected, has_workers
    from lda_fast.cluster.corpus import ClusterCorpus
    from lda_fast.cluster.engine import check_method, starting_on
    from lda_fast.cluster.inference import transform_in_memory, transform_on_cluster
    from lda_fast.cluster.sources import is_source

__all__ = [
    "ClusterCorpus",
    "check_client",
    "check_method",
    "connected",
    "has_workers",
    "is_source",
    "starting_on",
    "transform_in_memory",
    "transform_on_cluster",
]
