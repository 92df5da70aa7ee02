"""Transcripts as plain text, WebVTT or SubRip."""

import html
import re
from collections.abc import Iterator

from pydantic import BaseModel

from nightclerk import ToolError, tool
from tools.files import FileName, reading, within_limit

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_STAMP = re.compile(rf"[\[(]?{_CLOCK}[\])]?(?: ?-)? +|[\[(]{_CLOCK}[\])]")
_NAME = r"[^\W\d_](?:[\w.'’-]|[ ](?=[\w])){0,39}"
_SPEAKER = re.compile(rf"(?:- ?|>> ?)?(?:\[({_NAME})\][:：]?|({_NAME})(?: ?[\[(]{_CLOCK}[\])])? ?[:：](?!//|\d\d))\s*")
_SPEAKER_ALONE = re.compile(rf"({_NAME}?) +[\[(]?{_CLOCK}[\])]?")
_NOT_A_NAME = re.compile(
    r"(?i)(?:action|decision|decided|agreed|todo|to do|note|next steps?)\b.*|.*\b(?:i|we|is|are|the|so)\b.*"
    r"|决[定议]|结论|待办|行动项|.*[我的是了].*"
)
_HEADER = re.compile(r"(?i)date|time|title|subject|attendees|present|location|agenda|日期|时间|主题|地点|参会人员?")


class Utterance(BaseModel):
    """`line` is where it begins in the file. `text` is as written there, without speaker, time and markup."""

    line: int
    speaker: str | None
    text: str


@tool(effect="read", timeout=60)
def read_transcript(file: FileName) -> list[Utterance]:
    """Who said what, line by line."""
    with reading(file) as path:
        if path.suffix.lower() not in (".txt", ".md", ".vtt", ".srt"):
            raise ToolError("input_invalid", f"{file} is not text, VTT or SRT. Save it as one of those.")
        within_limit(file, path.stat().st_size)
        said = utterances(path.read_text("utf-8-sig"))
    if not said:
        raise ToolError("input_invalid", f"{file} holds nothing that was said.")
    return said


def utterances(text: str) -> list[Utterance]:
    lines = [line.strip() for line in text.replace("\0", "").split("\n")]
    has_cues = any(re.match(rf"WEBVTT|{_CLOCK} *-->", line) for line in lines)
    found: list[Utterance] = []
    speaker = None
    for number, line in _cue_lines(lines) if has_cues else enumerate(lines, 1):
        line = line[stamp.end() :].lstrip() if (stamp := _STAMP.match(line)) else line
        named = _SPEAKER_ALONE.fullmatch(line) or _SPEAKER.match(line)
        name = next(filter(None, named.groups())).strip() if named else ""
        if _HEADER.fullmatch(name):
            continue
        if named and len(name.split()) <= 4 and not _NOT_A_NAME.fullmatch(name):
            speaker, line = name, line[named.end() :]
        # Subtitles break a sentence wherever the screen ends.
        if has_cues and line and found and found[-1].speaker == speaker and _runs_on(found[-1].text):
            found[-1].text += " " * (found[-1].text[-1].isascii() or line[0].isascii()) + line
        elif line:
            found.append(Utterance(line=number, speaker=speaker, text=line))
    return found


def _runs_on(text: str) -> bool:
    return len(text) < 300 and text[-1] not in ".!?。！？…"


def _cue_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    in_cue = False
    for number, line in enumerate(lines, 1):
        if re.match(rf"{_CLOCK} *-->", line) or not line:
            in_cue = bool(line) or (in_cue and "-->" in lines[number - 2])
        elif in_cue and not (line.isdecimal() and "-->" in "".join(lines[number : number + 1])):
            voiced = re.sub(r"<v(?:\.[\w.]+)? ([^<>]{1,40})>", r"\1: ", line)
            yield number, html.unescape(re.sub(r"</?[a-z\d][^<>]{0,100}>|\{\\an\d\}", "", voiced)).strip()
