"""A model's results as tables and pages."""

import html
import os
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from lda_fast._base.arrays import largest
from lda_fast._base.errors import check_integer, check_number
from lda_fast._base.extras import needing
from lda_fast._base.files import PathLike, check_writable, replacing
from lda_fast._base.frame import Frame, objects
from lda_fast.corpus import Documents
from lda_fast.corpus.tokens import words_of
from lda_fast.estimator.fitted import Fitted
from lda_fast.evaluation.perplexity import check_scorable
from lda_fast.evaluation.prevalence import Groups, Prevalence
from lda_fast.evaluation.ranking import ranked_ids
from lda_fast.model.description import describe_fit, describe_priors

REPORT = "lda-fast-report.html"


class Tables(Fitted):
    """Without `data`, a method uses the documents that the model has just been fitted to.

    Given those again, as a loaded model needs, it uses what the fit found for them. For any
    others it uses `transform`.
    """

    def topic_table(
        self, n_words: int = 10, *, by: str = "probability", weight: float | None = None
    ) -> Frame:
        """A row for each topic: `topic`, `name`, `share`, and its `top_words` as one text."""
        words = self.top_words(n_words, by=by, weight=weight)
        return Frame(
            {
                "topic": np.arange(len(words)),
                "name": self.topic_names_,
                "share": self.topic_shares_,
                "words": map(" ".join, words),
            }
        )

    def word_table(
        self, n_words: int = 10, *, by: str = "probability", weight: float | None = None
    ) -> Frame:
        """A row for each of the `top_words`: `topic`, `word`, and its `probability` there."""
        ids = ranked_ids(self._model, n_words, by, weight)
        rows = zip(self._model.topic_rows(), ids, strict=True)
        return Frame(
            {
                "topic": np.arange(len(ids)).repeat(ids.shape[1]),
                "word": words_of(ids.ravel(), self.vocabulary_),
                "probability": np.concatenate([row[words] for row, words in rows]),
            }
        )

    def document_table(self, data: Documents = None, *, infer: bool = False) -> Frame:
        """A row for each document: its number, its id and other columns, and its proportions.

        With `infer`, those come from `transform` even for the training documents.
        """
        if data is None and self._training is None and not infer:
            metadata, proportions = Frame({}), self.doc_topic_
        else:
            reading = self._reading(data)
            metadata = reading.records.metadata
            proportions = self.transform(reading.corpus) if infer else reading.proportions
        topics = dict(zip(self.topic_names_, proportions.T.copy(), strict=True))
        return metadata.between({"document": np.arange(len(proportions))}, topics)

    def top_documents(self, n_docs: int = 5, data: Documents = None) -> Frame:
        """For each topic, the documents with the highest `proportion` of it, best first."""
        reading = self._reading(data)
        top = reading.top_documents(check_integer("n_docs", n_docs, 1))
        docs, topics = top.ravel(), np.arange(len(top)).repeat(top.shape[1])
        return reading.rows(
            docs, {"topic": topics}, {"proportion": reading.proportions[docs, topics]}
        )

    def similar_documents(
        self, document: int | str | Sequence[str], n_docs: int = 10, data: Documents = None
    ) -> Frame:
        """The documents nearest to one in their topic proportions, by Hellinger `distance`.

        `document` is the number of one of them, which is then left out, or a new text or list of
        tokens.
        """
        reading = self._reading(data)
        others = reading.lengths > 0
        if isinstance(document, Integral):
            number = check_integer("document", document, 0, len(others) - 1)
            own, has_words, others[number] = reading.proportions[number], others[number], False
        else:
            query = self.to_corpus([document])
            own, has_words = self.transform(query)[0], query.n_tokens > 0
        if not has_words:
            raise ValueError(f"document {document!r:.40} has no word that the model knows")
        candidates, distances = np.flatnonzero(others), reading.distances_to(own)
        docs = candidates[largest(-distances[candidates], check_integer("n_docs", n_docs, 1))]
        return reading.rows(docs, {}, {"distance": distances[docs]})

    def prevalence(
        self,
        by: str | Iterable[Any],
        data: Documents = None,
        *,
        period: str = "auto",
        date_format: str | None = None,
        level: float = 0.95,
    ) -> Frame:
        """Each topic's mean `proportion` in each group, with a confidence interval.

        The columns are the group, `topic`, `documents`, `proportion`, `low` and `high`. Empty
        documents are left out.

        Parameters
        ----------
        by : str or iterable
            The name of a column of the documents, or a value for each document.
        period : "auto", "day", "week", "month", "quarter", "year" or "none"
            For dates. "none" takes them as plain labels.
        date_format : str, optional
            As for `datetime.strptime`. Needed only where dates such as 01/02/2024 are unclear.
        level : float
            Of the interval from `low` to `high`.
        """
        groups, found = self._prevalence(by, data, period, date_format, level)
        filled, n_topics = np.flatnonzero(found.n_docs), found.mean.shape[1]
        return Frame({groups.name: objects(groups.labels)[filled].repeat(n_topics)}).between(
            {},
            {
                "topic": np.tile(np.arange(n_topics), len(filled)),
                "documents": found.n_docs[filled].repeat(n_topics),
                "proportion": found.mean[filled].ravel(),
                "low": found.low[filled].ravel(),
                "high": found.high[filled].ravel(),
            },
        )

    def _prevalence(
        self,
        by: str | Iterable[Any],
        data: Documents,
        period: str = "auto",
        date_format: str | None = None,
        level: float = 0.95,
    ) -> tuple[Groups, Prevalence]:
        level = check_number("level", level, 0.01, 0.999999)
        reading = self._reading(data)
        groups = reading.groups(by, period, date_format)
        return groups, reading.prevalence(groups, level)

    def report(
        self,
        path: PathLike = REPORT,
        data: Documents = None,
        *,
        by: str | Sequence[str] | None = None,
        period: str = "auto",
        date_format: str | None = None,
        title: str = "Topic model",
    ) -> Path:
        """Write one HTML page that works offline, and return its path. Needs the report extra.

        The page holds excerpts and the columns of each topic's top documents. A loaded model that
        is given no documents has a page of its topics alone.

        Parameters
        ----------
        by : str or list of str, optional
            The columns to show prevalence by. By default, those with dates or few distinct values.
        period, date_format
            As in `prevalence`.
        """
        from lda_fast.page import Grouping, render

        if not isinstance(path, str | os.PathLike):
            raise ValueError("the first argument is the page's path; pass the documents as data")
        check_writable(path)
        reading = None if data is None and self._training is None else self._reading(data)
        grouping = Grouping([by] if isinstance(by, str) else by, period, date_format)
        page = render(self._model, reading, grouping, title)
        with replacing(path) as file:
            file.write(page.encode(errors="replace"))
        return Path(path)

    def to_pyldavis(self, data: Documents = None, **options: Any) -> Any:
        """What `pyLDAvis.display` and `pyLDAvis.save_html` take, with the model's topic numbers.

        `options` go to `pyLDAvis.prepare`.
        """
        with needing("pyldavis", "to_pyldavis"):
            import pyLDAvis

        def on_the_map(topics: Any) -> Any:
            """NumPy makes pyLDAvis's own coordinates complex, which it then cannot write."""
            return pyLDAvis.js_PCoA(topics).real

        if len(self.alpha_) < 2:
            raise ValueError("pyLDAvis needs at least two topics")
        reading = self._reading(data)
        check_scorable(reading.corpus)
        filled = reading.lengths > 0
        return pyLDAvis.prepare(
            self.topic_word_,
            reading.proportions[filled],
            reading.lengths[filled],
            # It writes the words into a script, where "</script>" would end it.
            [
                w.replace("<", "‹")
                for w in words_of(np.arange(self._model.n_words), self.vocabulary_)
            ],
            reading.corpus.word_totals(),
            **{"sort_topics": False, "start_index": 0, "n_jobs": 1, "mds": on_the_map} | options,
        )

    def _repr_html_(self) -> str:
        if self._fitted is None:
            return f"<pre>{html.escape(repr(self))}, not fitted</pre>"
        about = html.escape(f"{describe_fit(self._model)} {describe_priors(self._model)}")
        return f"<p>{about}</p>{self.topic_table(8)._repr_html_()}"
