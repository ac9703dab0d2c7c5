"""Stop lists: our own for English, and those of the stop-words package for other languages."""

from collections.abc import Iterable
from importlib.resources import files

from lda_fast.corpus.splitting import normalized

type StopWords = str | Iterable[str] | None


def languages() -> dict[str, str]:
    """The name of each language that has a list, by its two-letter code."""
    from stop_words import LANGUAGE_MAPPING

    return dict(LANGUAGE_MAPPING)


def stop_list(stop_words: StopWords) -> frozenset[str]:
    """The stop words of a language, by its name or code; of several, as "english+french".

    A list of words is returned as a set.

    Examples
    --------
    >>> mine = stop_list("german") | {"bzw"}
    >>> "und" in mine
    True
    """
    if stop_words is None:
        return frozenset()
    if isinstance(stop_words, str):
        return frozenset(word for name in stop_words.split("+") for word in _built_in(name))
    if not isinstance(stop_words, Iterable):
        raise ValueError(
            f"stop_words must be a language, None or a list of words, not {stop_words!r}"
        )
    words = list(stop_words)
    for position, word in enumerate(words):
        if not isinstance(word, str):
            raise ValueError(f"stop word {position} is {word!r:.40}, not a string")
    return frozenset(words)


def _built_in(language: str) -> list[str]:
    name = language.strip().lower()
    if name in ("english", "en"):
        return files(__package__).joinpath("english.txt").read_text("utf-8").split()
    from stop_words import get_stop_words

    names = languages()
    if name not in names and name not in names.values():
        raise ValueError(
            f"stop_words must be None, a list of words or a language, not {language!r}. "
            f"The languages are {', '.join(sorted(names.values()))}"
        )
    return [normalized(word) for word in get_stop_words(name)]
