"""The days that a sentence may mean, in English or Chinese. More than one is for a person to choose from."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from unicodedata import normalize

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "(" + "|".join(f"{each[:3]}(?:{each[3:]})?" for each in _MONTHS) + r"|sept)\.?(?![a-z])"
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_WEEKDAY = r"(?<![a-z])((?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri)(?![a-z])"
_NTH = r"(\d\d?)(?:st|nd|rd|th)?"
_NOT_A_CLOCK = r"(?![\d:]|[-.]\d| ?(?:[ap]\.?m(?![a-z])|o'clock|people|min|hour))"
_NEARBY = {
    "day after tomorrow|(?<!大)后天": 2,
    "大后天": 3,
    "tomorrow|明[天日早晚]": 1,
    "today|tonight|this (?:morning|afternoon|evening)|今[天日早晚]": 0,
    "day before yesterday|(?<![提目之以])前天": -2,
    "yesterday|昨[天日晚]": -1,
}
_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()  # noqa: SIM905
_WORDS = {name: number for number, name in enumerate(_ONES, 1)} | {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
_WORDS |= {"sixteen": 16, "seventeen": 17, "eighteen": 18, "nineteen": 19, "sixty": 60, "ninety": 90}
_WORD = f"(?<![a-z])({'|'.join(_WORDS)})(?:[ -]({'|'.join(_ONES[:9])}))?(?![a-z])"
# These shift or negate a day in ways that are not worked out here.
_QUALIFIED = re.compile(
    r"(?:weeks?|days?|fortnight|month) (?:from|after|before) (?!tomorrow|yesterday)|weeks? (?:from|after)|after next"
    r"|except|other than|not on|next year|除了|之?[前后]一[天周]|明年"
)
_NUMERAL = "[零一二两三四五六七八九十]{1,3}"


class NoSuchDayError(ValueError):
    pass


def folded(text: str) -> str:
    """In lower case and narrow letters, with the numbers of dates, times and counts as digits."""
    text = " ".join(normalize("NFKC", text).casefold().replace("’", "'").split())
    text = re.sub("(?:周|星期|礼拜)([一二三四五六日天1-7])", r"周\1 ", text)
    units = "[月日号点分天人位]|个?半?(?:小时|钟头)|个人"
    numeral = f"(?<![第周])(?!(?<=[早晚快慢大小多少好有差])一点){_NUMERAL}(?={units})|(?<=点){_NUMERAL}(?![刻起下个共])"
    text = re.sub(numeral, lambda found: str(_chinese_number(found[0])), text)
    counted = r"(?=[ -]?(?:o'clock|[ap]\.?m(?![a-z])|hours?|and a half|days?|weeks?|people|minutes?))"
    return re.sub(f"{_WORD}{counted}|(?<=room for ){_WORD}", _english_number, text).replace("钟头", "小时")


def _english_number(found: re.Match[str]) -> str:
    return str(sum(_WORDS[word] for word in found.groups() if word))


def _chinese_number(numeral: str) -> int:
    tens, ten, ones = numeral.replace("两", "二").rpartition("十")
    digit = "零一二三四五六七八九".find
    return (digit(tens[-1]) if tens else 1) * 10 * bool(ten) + (digit(ones[-1]) if ones else 0)


def days_in(text: str, today: date, *, ahead: bool = False) -> list[date]:
    """A date with no year is the nearest one, or the next one `ahead`. Raises NoSuchDayError for 30 February."""
    text, days = folded(text), set[date]()
    if _QUALIFIED.search(text):
        return []

    def on(month: int | str, day: str, year: str | None = None) -> list[date]:
        number = int(month) if str(month).isdecimal() else [each[:3] for each in _MONTHS].index(str(month)[:3]) + 1
        found = []
        for each in [int(year) + 2000 * (len(year) == 2)] if year else range(today.year - 1, today.year + 2):
            with suppress(ValueError):
                found.append(date(each, number, int(day)))
        return sorted(found, key=lambda each: (ahead and each < today, abs(each - today)))[:1]

    def next_such(day: str) -> list[date]:
        is_later = int(day) < today.day or re.search("next month|下个?月", text)
        return on(
            today.month % 12 + 1 if is_later and not re.search("this month|[本这]个?月", text) else today.month, day
        )

    forms: dict[str, Callable[..., list[date]]] = {
        r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)[日号]?": lambda year, month, day: on(month, day, year),
        r"(\d\d?) ?月 ?(\d\d?)[日号]?": on,
        r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})|(\d\d?)/(\d\d?)(?:/(\d\d))?(?![\d/])": lambda a, b, year=None: (
            on(a, b, year) + on(b, a, year)
        ),
        rf"{_MONTH} (?:the )?{_NTH}{_NOT_A_CLOCK}(?:,? (\d{{4}}))?": on,
        rf"{_NTH}(?: of | |-){_MONTH}(?:[, -]+(\d{{4}}))?": lambda day, month, year=None: on(month, day, year),
        r"the (\d\d?)(?:st|nd|rd|th)(?! (?:one|floor|room|slot|option))|(\d\d?)[号日](?![会房楼线机泵])": next_such,
        r"in (\d{1,3}) days?|(\d{1,3}) ?天[之以]?[后内]": lambda count: [today + timedelta(int(count))],
        r"in (\d\d?) weeks?": lambda count: [today + timedelta(weeks=int(count))],
    }
    for form, read in forms.items():
        pattern = re.compile(rf"(?<![\d:/])(?<!\d\.)(?<![a-z](?=[a-z]))(?:{form})")
        for found in pattern.finditer(text):
            if not (meant := read(*filter(None, found.groups()))):
                raise NoSuchDayError(found[0])
            days.update(meant)
        text = pattern.sub(" ", text)
    for words, offset in _NEARBY.items():
        text, count = re.subn(words, " ", text)
        days.update([today + timedelta(offset)] * count)
    weekdays = _weekdays(text, today)
    agreeing = {day for day in days if day.weekday() in {each.weekday() for each in weekdays}}
    return sorted(agreeing if len({each.weekday() for each in weekdays}) == 1 and agreeing else days | weekdays)


def _weekdays(text: str, today: date) -> set[date]:
    monday, days = today - timedelta(today.weekday()), set[date]()
    for which, name in re.findall("(下下|下|上|本|这)?个?周([一二三四五六日天1-7])", text):
        number = int(name) - 1 if name.isdecimal() else "一二三四五六日".index(name.replace("天", "日"))
        weeks = {"下下": 2, "下": 1, "上": -1, "本": 0, "这": 0}.get(which)
        days |= _coming(number, today) if weeks is None else {monday + timedelta(number, weeks=weeks)}
    for which, name in re.findall(f"(?:(next|last|this) )?{_WEEKDAY}", text):
        this_weeks = monday + timedelta(number := _WEEKDAYS.index(name[:3]))
        if "next week" in text:
            days.add(this_weeks + timedelta(7))
        elif which == "last" or "last week" in text:
            days.add(this_weeks - timedelta(7 * (this_weeks >= today or "last week" in text)))
        elif which == "next":  # While this week's is still ahead, people mean either.
            days |= {each for each in (this_weeks, this_weeks + timedelta(7)) if each > today}
        else:
            days |= {min(_coming(number, today))} if which else _coming(number, today)
    return days


def _coming(weekday: int, today: date) -> set[date]:
    day = today + timedelta((weekday - today.weekday()) % 7)
    return {day, day + timedelta(7)} if day == today else {day}
