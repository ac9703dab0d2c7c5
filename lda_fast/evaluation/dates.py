"""Dates as people write them, and the periods that they fall in."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

TIME = re.compile(
    r"(?:T|,?\s(?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
    r"(?: ?[+-][\d:]{2,5}| ?[a-z]{1,4})?\b(?: \([a-z]+\))?",
    re.I,
)
YEAR_FIRST = re.compile(r"(\d{4})[-/.](0?[1-9]|1[012])(?:[-/.](\d\d?))?")
YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)(?:[-/.] ?\d{4}|/\d\d|(?<=\d\d\.\d\d)\.\d\d)")
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
IN_WORDS = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:\d\d?(?:st|nd|rd|th|\.)?[ -]{MONTH}\.?,?[ -](?:\d\d){{1,2}}"
    rf"|{MONTH}\.?,?[ -](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})",
    re.I,
)
NO_DATE = re.compile(r"#?n/?a|na[nt]|null|none|unknown|missing|n\.d\.|[-?.0 :]+", re.I)
DATE_COLUMN = re.compile(r"(?<![a-z])(?:date|datum|timestamp|created)(?![a-z])", re.I)

# Each period's length in days, its first day, and its label from that.
PERIODS: dict[str, tuple[float, Callable[[date], date], Callable[[date], str]]] = {
    "day": (1, lambda d: d, date.isoformat),
    "week": (7, lambda d: d - timedelta(d.weekday()), date.isoformat),
    "month": (30.4, lambda d: d.replace(day=1), lambda d: d.isoformat()[:7]),
    "quarter": (
        91.3,
        lambda d: date(d.year, (d.month - 1) // 3 * 3 + 1, 1),
        lambda d: f"{d.year:04}-Q{(d.month + 2) // 3}",
    ),
    "year": (365.25, lambda d: date(d.year, 1, 1), lambda d: f"{d.year:04}"),
}
MOST_PERIODS, LEAST_PER_PERIOD = 60, 10


def as_dates(name: str, values: Collection[Any], date_format: str | None) -> dict[Any, date] | None:
    """The day of each distinct value, but not of one such as NA. None if most are no dates."""
    days = {v: date(v.year, v.month, v.day) for v in values if isinstance(v, date)}
    texts = {value: str(value).strip() for value in values if value not in days}
    texts = {value: text for value, text in texts.items() if not NO_DATE.fullmatch(text)}
    if date_format is None and len(texts) > 1 and all(map(_is_two_years, texts.values())):
        return None
    if date_format is None and DATE_COLUMN.search(name):
        texts = {value: _spelled_out(text) for value, text in texts.items()}
    if not re.search("%[HIXTc]", date_format or ""):
        texts = {value: TIME.sub("", text) for value, text in texts.items()}
    distinct = dict.fromkeys(texts.values())
    if date_format is None:
        dated = {text for text in distinct if _looks_like_a_date(text)}
    else:
        parsed = {text: _in_format(text, date_format) for text in distinct}
        dated = {text for text in distinct if parsed[text]}
    if len(days) + sum(text in dated for text in texts.values()) <= (len(days) + len(texts)) / 2:
        return None
    if date_format is None:
        day_first = _day_comes_first(distinct)
        parsed = {
            text: _in_any_format(text, day_first) if text in dated else None for text in distinct
        }
    for value, text in texts.items():
        if (day := parsed[text]) is None:
            form = f" of the form {date_format}" * bool(date_format)
            raise ValueError(
                f"{value!r:.40} is not a date{form}. The period 'none' takes them as labels"
            )
        days[value] = day
    return days


def fitting_period(days: Collection[date], n_docs: int) -> str:
    """The shortest that gives few enough periods to take in, and enough documents in each."""
    span, most = (max(days) - min(days)).days, min(MOST_PERIODS, n_docs / LEAST_PER_PERIOD)
    return next((name for name, own in PERIODS.items() if span / own[0] < max(most, 2)), "year")


def _is_two_years(text: str) -> bool:
    """Such as the school year 2010-11."""
    found = re.fullmatch(r"(\d{4})[-/](\d\d)", text)
    return found is not None and (int(found[1]) + 1) % 100 == int(found[2])


def _spelled_out(text: str) -> str:
    """A date that was kept as a number: 20240131, a spreadsheet's days, or Unix time."""
    if found := re.fullmatch(r"([12]\d{3})([01]\d)([0-3]\d)", text):
        return "-".join(found.groups())
    if found := re.fullmatch(r"([2-6]\d{4})(?:\.\d+)?", text):
        return str(date(1899, 12, 30) + timedelta(int(found[1])))
    if found := re.fullmatch(r"(\d{9,10})(?:\d{3}|\.\d+)?", text):
        return str(date(1970, 1, 1) + timedelta(seconds=int(found[1])))
    return text


def _looks_like_a_date(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (YEAR_FIRST, YEAR_LAST, IN_WORDS))


def _day_comes_first(texts: Collection[str]) -> bool:
    """One order must hold for the whole column, and some date must show which."""
    pairs = {t: (int(m[1]), int(m[2])) for t in texts if (m := YEAR_LAST.fullmatch(t))}
    day_first, month_first = (
        next((text for text, pair in pairs.items() if pair[i] > 12), None) for i in (0, 1)
    )
    advice = "Give the date format, such as %d/%m/%Y or %m/%d/%Y"
    if day_first and month_first:
        raise ValueError(f"{day_first!r} has the day first, but {month_first!r} the month")
    unclear = next((text for text, (a, b) in pairs.items() if a != b), None)
    if unclear and not (day_first or month_first):
        raise ValueError(f"in {unclear!r}, the day or the month could come first. {advice}")
    return bool(day_first)


def _in_format(text: str, date_format: str) -> date | None:
    with suppress(ValueError, re.error):
        return datetime.strptime(text, date_format).date()
    return None


def _in_any_format(text: str, day_first: bool) -> date | None:
    from dateutil.parser import parse

    with suppress(ValueError, OverflowError):
        if found := YEAR_FIRST.fullmatch(text):
            return date(int(found[1]), int(found[2]), int(found[3] or 1))
        day = parse(text, default=datetime(2000, 1, 1), dayfirst=day_first).date()
        too_late = str(day.year) not in text and day.year > date.today().year + 1
        return day.replace(year=day.year - 100) if too_late else day
    return None
