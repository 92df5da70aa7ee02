"""The example processes' readers of days, times, transcripts, quantities and rules."""

from contextlib import suppress
from datetime import date, time
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightclerk.files import Document, Section
from nodes.contract_review.clauses import passages
from nodes.days import NoSuchDayError, days_in
from nodes.maintenance.quantities import narrow, quantities
from nodes.maintenance.rules import rule_in
from nodes.meeting.clock import minutes_in, moments, times_in, zones_in
from nodes.sales_report.figures import Period, figures
from tools.inbox import read_mail
from tools.transcripts import utterances

WEDNESDAY = date(2027, 1, 6)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Friday", ["01-08"]),
        ("next Friday", ["01-08", "01-15"]),
        ("next Monday", ["01-11"]),
        ("Wednesday", ["01-06", "01-13"]),
        ("Friday 5/2", ["02-05"]),
        ("Monday, January 12th", ["01-11", "01-12"]),
        ("2-3pm on the 20th, for 1.5 hours", ["01-20"]),
        ("Jan 20 10am", ["01-20"]),
        ("下周三十点在3号会议室", ["01-13"]),
        ("二月十八号", ["02-18"]),
        ("下个月15号", ["02-15"]),
        ("the day after tomorrow", ["01-08"]),
        ("any day except Friday", []),
        ("12 Jan 14-15", ["01-12"]),
        ("大后天", ["01-09"]),
        ("２０２７／１／２０", ["01-20"]),
        ("it may be decided in a market", []),
    ],
)
def test_the_days_that_words_may_mean(text, days):
    assert [f"{each:%m-%d}" for each in days_in(text, WEDNESDAY)] == days


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("at 3", [("15:00", None)]),
        ("at 7", [("07:00", None), ("19:00", None)]),
        ("12am UTC+08:00", [("00:00", None)]),
        ("11-1pm", [("11:00", 120)]),
        ("14:00–15:30 on 2027-01-20", [("14:00", 90)]),
        ("half past two pm, for 8 people", [("14:30", None)]),
        ("下午两点到三点半", [("14:00", 90)]),
        ("十点一刻开一个半小时", [("10:15", None)]),
        ("晚上8点20", [("20:20", None)]),
        ("早一点，5到8人", []),
    ],
)
def test_the_times_that_words_may_mean(text, times):
    assert [(f"{start:%H:%M}", minutes) for start, minutes in times_in(text)] == times


def test_lengths_zones_and_the_hour_that_repeats():
    assert list(map(minutes_in, ["an hour and a half", "一个半小时", "45-minute", "1h 15min", "3 hats"])) == [
        90,
        90,
        45,
        75,
        None,
    ]
    assert list(map(zones_in, ["9am São", "9 CST", "Tokyo time", "GMT-3"])) == [
        [],
        ["Asia/Shanghai", "America/Chicago"],
        ["Asia/Tokyo"],
        ["UTC-03:00"],
    ]
    assert [each.hour for each in moments(date(2027, 11, 7), time(1, 30), "America/New_York")] == [5, 6]


@given(
    st.dates(date(2001, 1, 1), date(2090, 1, 1)),
    st.times().map(lambda each: each.replace(second=0, microsecond=0, fold=0)),
    st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%a %b %d, %Y", "%Y年%m月%d日", "%d/%m/%Y"]),
    st.sampled_from(["%I:%M %p", "%I.%M%p"]),
)
def test_a_written_day_and_time_are_read_back(day, at, days, times):
    text = f"Meet on {day:{days}} at {at:{times}} for 30 minutes."
    assert (day in days_in(text, day), times_in(text), minutes_in(text)) == (True, [(at, None)], 30)


PIECES = [
    *"0123456789 \n:.,-/<>[]",
    "if ",
    " above ",
    " h",
    " °C",
    "点",
    "月",
    "十",
    "周",
    "-->",
    "00:01",
    "pm",
    "May ",
    "Ann",
    "第",
]


@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join))
def test_no_text_breaks_a_reader_and_every_quote_is_from_it(text):
    with suppress(NoSuchDayError):
        days_in(text, WEDNESDAY)
    with suppress(ValueError):
        times_in(text)
    rule_in(text, "", ["pump"]), zones_in(text), minutes_in(text)
    assert all(each.quote.replace(" ", "") in "".join(text.split()) for each in passages(Document([Section(text)])))
    if "-->" not in text:
        lines = text.replace("\0", "").split("\n")
        assert all(
            "".join(it.text.split()) in "".join("".join(lines[it.line - 1 :]).split()) for it in utterances(text)
        )


@pytest.mark.parametrize(
    "transcript",
    [
        "Date: 4 January\nAnn Lee: We ship on Friday.\nBo: Good.",
        "[00:00:01] Ann Lee: We ship on Friday.\n\n[00:00:05] Bo：Good.",
        "**Ann Lee (she/her):** We ship\non Friday.\n**Bo**: Good.",
        "Ann Lee 2027-01-04 10:02:11\nWe ship on Friday.\nBo 2027-01-04 10:02:15\nGood.",
        "0:0:1.0 --> 0:0:3.120\nAnn Lee\nWe ship on Friday.\n0:0:5.0 --> 0:0:6.0\n<v Bo (Guest)>Good.",
        "Ann\xa0Lee:\xa0We\xa0ship on Friday.\nBo: Good.",
        "Ann Lee  0:01\nWe ship on Friday.\n\nBo  0:05\nGood.",
        "1\n00:00:01,000 --> 00:00:02,000\nAnn Lee: <i>We ship</i>\n\n2\n00:00:02,000 --> 00:00:03,000\non "
        "Friday.\n3\n00:00:05,000 --> 00:00:06,000\n- Bo: Good.",
        "WEBVTT\n\nNOTE by: nobody\n\nid-1\n00:01.000 --> 00:03.000 align:start\n<v Ann Lee>We ship\non "
        "Friday.</v>\n\n00:05.000 --> 00:06.000\n<v Bo>Good.",
    ],
)
def test_each_form_of_transcript_gives_the_same(transcript):
    assert [(it.speaker, it.text) for it in utterances(transcript)] == [
        ("Ann Lee", "We ship on Friday."),
        ("Bo", "Good."),
    ]


@pytest.mark.parametrize(
    ("sentence", "reading", "met"),
    [
        ("Stop the pump when the pressure is at least 0.2 MPa.", "2 bar", True),
        ("If the pressure is no more than 2 bar, stop it.", "29 psi", True),
        ("If it runs 8 hours or more, oil it.", "7 h 59 min", False),
        ("温度低于零下5度时，应预热。", "-6 °C", True),
        ("If it is above 35 °C and leaking, stop it.", "40 °C", None),
        ("If it is above 35 °C, do not stop it.", "40 °C", None),
        ("If it is above 35 °C, rest it for 2 hours.", "40 °C", None),
        ("If the temperature rises by more than 5 °C, stop it.", "40 °C", None),
    ],
)
def test_a_rule_is_applied_only_if_it_is_plain(sentence, reading, met):
    [(given, _)] = quantities(narrow(reading))
    assert rule_in(sentence, "", ["pump"]).is_met({given.dimension: given}) is met


@pytest.mark.parametrize("body", ["Meet at 3?\n\nThanks,\nAnn", "Meet\xa0at 3?\r\rThanks,\rAnn"])
async def test_each_form_of_mail_gives_its_own_words(body, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCUMENT_FOLDERS", str(tmp_path))
    (file := tmp_path / "request.eml").write_bytes(f"From: ann@example.com\n\n{body}".encode())
    assert (await read_mail(str(file))).text == "Meet at 3?"


def test_each_spelling_of_a_region_is_one_region():
    sales = [("Lamps", name, Decimal(1)) for name in ("North East", "north  east", "Ｎｏｒｔｈ\u3000Ｅａｓｔ")]
    regions = figures(Period.named("2026-11"), sales, [], date(2026, 11, 30)).regions
    assert [(each.name, each.now) for each in regions] == [("North East", 3)]
