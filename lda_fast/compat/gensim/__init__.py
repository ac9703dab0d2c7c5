"""gensim's LdaModel and LdaMulticore, and the LdaMallet of gensim 3, without Java.

docs/drop-ins.md lists the differences.
"""

from lda_fast._base.extras import needing

with needing("gensim", "lda_fast.compat.gensim"):
    from lda_fast.compat.gensim.mallet import LdaMallet, malletmodel2ldamodel
    from lda_fast.compat.gensim.models import LdaModel, LdaMulticore

__all__ = ["LdaMallet", "LdaModel", "LdaMulticore", "malletmodel2ldamodel"]
