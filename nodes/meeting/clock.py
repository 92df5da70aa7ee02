"""The times of day, lengths and time zones that a sentence may mean."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from nodes.days import folded

_HALF = r"(?: ?([ap])\.?m(?![a-z])\.?)"
_HOUR = r"(\d\d?)(?:[:.](\d\d))?"
_NOT_A_TIME = r"(?![\d/]|[-.]\d| ?(?:people|person|min|hour|h(?![a-z])|st|nd|rd|th(?![a-z])|[人位月日号天%]))"
_LATER = "afternoon|evening|tonight|下午|晚"
_PARTS = {"morning|上午|早上|明早|今早": (time(9), time(12)), "afternoon|下午": (time(13), time(18))}
_ZONES = {
    "beijing time|china time|北京时间|上海时间|中国时间": ["Asia/Shanghai"],
    "bst|uk time|伦敦时间|英国时间": ["Europe/London"],
    "et|e[sd]t|(?<!australian )eastern(?! europe)|纽约时间|美东": ["America/New_York"],
    "pt|p[sd]t|pacific|san francisco time|美西|洛杉矶时间": ["America/Los_Angeles"],
    "ct|cdt|central time": ["America/Chicago"],
    "mt|m[sd]t|mountain time": ["America/Denver"],
    "ces?t|central european|巴黎时间|柏林时间|德国时间": ["Europe/Berlin"],
    "jst|japan time|东京时间|日本时间": ["Asia/Tokyo"],
    "hkt|香港时间": ["Asia/Hong_Kong"],
    "sgt|新加坡时间": ["Asia/Singapore"],
    "ae[sd]t|australian eastern|悉尼时间": ["Australia/Sydney"],
    "kst|korea time|韩国时间|首尔时间": ["Asia/Seoul"],
    "india time|印度时间": ["Asia/Kolkata"],
    "cst": ["Asia/Shanghai", "America/Chicago"],
    "ist": ["Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"],
    "美国时间|us time": ["America/New_York", "America/Chicago", "America/Los_Angeles"],
}
_OFFSET = re.compile(r"(?<![a-z])(?:utc|gmt)(?: ?([-+])(\d\d?)(?::?([0-5]\d))?)?(?![a-z])", re.I)


def times_in(text: str) -> list[tuple[time, int | None]]:
    """Each start, with its minutes if an end is given. Raises ValueError for a time that no clock shows."""
    text = _with_colons(_OFFSET.sub(" ", folded(text)))
    found: set[tuple[time, int | None]] = set()
    span = re.compile(
        rf"(?<![\d:/.-])(at |from |between )?{_HOUR}{_HALF}? ?(?:[-–~到至]|to|until|and) ?{_HOUR}{_HALF}?{_NOT_A_TIME}"
    )
    for each in span.finditer(text):
        lead, hour, minute, half, last_hour, last_minute, last_half = each.groups()
        if (lead or minute or half or last_minute or last_half) and ("and" not in each[0] or lead == "between "):
            ends = _readings(last_hour, last_minute, last_half, text, any_half=True)
            starts = _readings(hour, minute, half, text, any_half=bool(last_half))
            pairs = [(start, _minutes(end) - _minutes(start)) for start in starts for end in ends if end > start]
            if not pairs:
                raise ValueError(each[0])
            found.update(pair for pair in pairs if pair[1] == min(length for _, length in pairs))
            text = text.replace(each[0], " ")
    for each in re.finditer(rf"(?<![\d:/.-])((?<![a-z])at |@ ?)?{_HOUR}{_HALF}?( ?o'?clock)?{_NOT_A_TIME}", text):
        lead, hour, minute, half, o_clock = each.groups()
        if lead or half or o_clock or ":" in each[0]:
            found.update((start, None) for start in _readings(hour, minute, half, text))
    return sorted(found, key=lambda each: each[0])


def _with_colons(text: str) -> str:
    def chinese(found: re.Match[str]) -> str:
        minute = {"半": "30", "一刻": "15", "三刻": "45"}.get(found[3], found[3] or "0")
        half = {"上午": "am", "早上": "am", "凌晨": "am", "下午": "pm", "晚上": "pm", "中午": "pm"}.get(found[1], "")
        half = (
            "am"
            if found[1] == "中午" and found[2] == "11"
            else "pm"
            if found[2] == "12" and found[1] == "上午"
            else half
        )
        return f" {found[2]}:{int(minute):02}{half} "

    def spoken(found: re.Match[str]) -> str:
        hour, minute = int(found[3]), 30 if found[1] == "half" else 15
        return f"{hour}:{minute}" if found[2] == "past" else f"{(hour - 2) % 12 + 1}:45"

    text = re.sub(r"\d{4}[-/.]\d\d?[-/.]\d\d?t?", " ", text)
    text = re.sub(
        r"(上午|早上|凌晨|下午|晚上|中午)? ?(\d\d?) ?(?:点钟?|时(?!间)|:(?=\d\d))"
        r"(半(?!小时)|一刻|三刻|\d\d?(?![\d人个小]|分钟))?分?",
        lambda found: found[0] if not found[1] and ":" in found[0] else chinese(found),
        text,
    )
    text = re.sub(r"(half|quarter) (past|to) (\d\d?)", spoken, text)
    return " ".join(re.sub(r"(?:12 ?)?(?<![a-z])(?:noon|midday)", "12:00pm", text).split())


def _readings(hour: str, minute: str | None, half: str | None, text: str, *, any_half: bool = False) -> list[time]:
    """In an office a bare 3 is in the afternoon and a bare 10 in the morning. 7 and 8 could be either."""
    number = int(hour)
    if number > 12 or (hour.startswith("0") and not half):
        hours = [number]
    elif half:
        hours = [number % 12 + 12 * (half == "p")]
    elif any_half:
        hours = [number % 12, number % 12 + 12]
    elif number in (7, 8) and not re.search(f"{_LATER}|morning|早", text):
        hours = [number, number + 12]
    else:
        hours = [number % 12 + 12 * (number <= 6 or number == 12 or bool(re.search(_LATER, text)))]
    return [time(each, int(minute or 0)) for each in hours]


def _minutes(moment: time) -> int:
    return moment.hour * 60 + moment.minute


def is_roundabout(text: str, has_a_time: bool) -> bool:
    """Whether it speaks of a time of day in a way that `times_in` would miss, or take too simply."""
    text = folded(text)
    bound = r"(?:before|after|by|not|except|than)(?: at)? (?:\d|noon)|[点半\d](?:[以之]?[前后])(?![天台])"
    unread = (
        r"(?<![a-z])at (?:\d|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)|evening|night|lunch"
        r"|晚|[中正]午|饭|(?<![-/.\d])\d\d?(?:\.\d\d|-\d\d?)(?![-/.\d]| ?(?:h|min|people))"
    )
    return bool(re.search(bound, text) or (not has_a_time and re.search(unread, text)))


def names_a_zone(text: str) -> bool:
    """Whether it seems to, known or not."""
    after_a_time = r"(?:\d|[AaPp][Mm]|o'clock),? \(?(?:(?!my |our |local )(?:[A-Za-z]+ ){1,3}[Tt]ime\b|[A-Z]{1,3}T\b)"
    return bool(
        re.search(
            f"{after_a_time}|[他她][们的]*时间|(?<![个找的议会有么下地本段])时间(?=[上下早晚明今后周\\d])"
            f"|[国岸部州]时间",
            text,
        )
    )


def part_of_day(text: str) -> tuple[time, time] | None:
    parts = [hours for words, hours in _PARTS.items() if re.search(f"(?<!good )(?:{words})(?!好)", folded(text))]
    return parts[0] if len(parts) == 1 else None


def minutes_in(text: str) -> int | None:
    text = re.sub(r"(?:an|1) hour and a half", "1.5 hours", folded(text))
    text = re.sub(r"(\d+) and a half hours", r"\1.5 hours", re.sub(r"(\d)h(\d\d)m?(?![\da-z])", r"\1 h \2 min", text))
    text = re.sub(r"half an hour|half[ -]hour|(?<![\d个])半个?小时", "30 minutes", text)
    text = re.sub(r"(\d+)个半小时", r"\1.5 hours", text).replace("an hour", "1 hour")
    lengths = re.findall(
        r"(?<![\d.])(\d{1,4}(?:\.\d\d?)?)[ -]?(?:(hours?|hrs?|h|个?小时)|minutes?|mins?|m|分钟)"
        r"(?![a-z](?<![^\x00-\x7f].))",
        text,
    )
    return round(sum(float(count) * (60 if hours else 1) for count, hours in lengths[:2])) if lengths else None


def zones_in(text: str) -> list[str]:
    """As names that `zone` takes."""
    text = folded(text)
    found = [
        f"UTC{sign}{int(hours):02}:{minutes or '00'}" if sign else "UTC"
        for sign, hours, minutes in _OFFSET.findall(text)
        if int(hours or 0) < 15
    ]
    found += [
        name
        for words, names in _ZONES.items()
        if re.search(f"(?<![a-z])(?:{words})(?![a-z](?<![^\\x00-\\x7f].))", text)
        for name in names
    ]
    named = re.findall(r"[a-z]+/[a-z_/]+", text)
    named += [
        city
        for first, last in re.findall(r"(?:([a-z]+) )?([a-z]+) time(?![a-z])", text)
        for city in (f"{first}_{last}", last)
    ]
    named += [
        it.replace(" ", "_") for it in re.findall(r"(?:\d ?[ap]m|:\d\d) \(?((?:new|los|hong) [a-z]+|[a-z]+)", text)
    ]
    return list(dict.fromkeys([*found, *(_cities()[each] for each in named if each in _cities())]))


@cache
def _cities() -> dict[str, str]:
    names = sorted(
        each for each in available_timezones() if re.match("(Africa|America|Asia|Australia|Europe|Pacific)/", each)
    )
    return {key.lower(): name for name in names for key in (name, name.rpartition("/")[2])}


def zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"UTC([-+])(\d\d):(\d\d)", name):
        return timezone(timedelta(hours=int(offset[2]), minutes=int(offset[3])) * int(f"{offset[1]}1"))
    return ZoneInfo(name)


def moments(day: date, at: time, zone_name: str) -> list[datetime]:
    """In UTC. There is none if the clocks skip that time, and there are two if they repeat it."""
    place = zone(zone_name)
    both = {datetime.combine(day, at, place).replace(fold=fold).astimezone(UTC) for fold in (0, 1)}
    return sorted(each for each in both if each.astimezone(place).time() == at)
