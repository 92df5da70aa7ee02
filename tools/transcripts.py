"""Transcripts as plain text, WebVTT or SubRip."""

import html
import re
from collections.abc import Iterator

from pydantic import BaseModel

from nightclerk import ToolError, tool
from tools.files import FileName, reading, within_limit

_CLOCK = r"(?:\d{4}[-/]\d\d?[-/]\d\d? )?\d{1,3}:\d\d?(?::\d\d?)?(?:[.,]\d{1,3})?"
_STAMP = re.compile(rf"[\[(]?{_CLOCK}[\])]?(?: ?-)? +|[\[(]{_CLOCK}[\])]")
_NAME = r"[^\W\d_](?:[\w.'’@-]|[ ](?=\w)){0,59}?"
_ASIDE = r"(?: ?[\[(（][^\[\]()（）]{1,30}[\])）])?"
_SPEAKER = re.compile(
    rf"(?:- ?|>> ?)?(?:\[({_NAME})\][:：]?|\*{{0,2}}({_NAME}){_ASIDE}\*{{0,2}} ?[:：](?!//|\d\d)\*{{0,2}})\s*"
)
_SPEAKER_ALONE = re.compile(rf"({_NAME}){_ASIDE} +[\[(]?{_CLOCK}[\])]?")
_VOICE = re.compile(r"<v(?:\.[\w.]+)? ([^<>]{1,100})>")
_PRESENT = re.compile(r"(?i)(?:attendees|present|participants|参会人员?|出席人?) ?[:：](.*)")
_NOT_A_NAME = re.compile(
    r"(?i)(?:action|decision|decided|agreed|todo|to do|note|next steps?)\b.*|.*\b(?:i|we|is|are|the|so)\b.*"
    r"|决[定议]|结论|待办|行动项|.*[我的是了].*"
)
_HEADER = re.compile(r"(?i)date|time|title|subject|location|agenda|日期|时间|主题|地点")


class Utterance(BaseModel):
    """`line` is where it begins in the file. `text` is as written there, without speaker, time and markup.

    Someone who is only listed as present has one with no text.
    """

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
    if not any(each.text for each in said):
        raise ToolError("input_invalid", f"{file} holds nothing that was said.")
    return said


def utterances(text: str) -> list[Utterance]:
    lines = [line.strip() for line in text.replace("\0", "").replace("\xa0", " ").split("\n")]
    has_cues = any(re.match(rf"WEBVTT|{_CLOCK} *-->", line) for line in lines)
    found: list[Utterance] = []
    speaker = None
    for number, voice, line in _cue_lines(lines) if has_cues else ((n, None, it) for n, it in enumerate(lines, 1)):
        line = line[stamp.end() :].lstrip() if (stamp := _STAMP.match(line)) else line
        if present := _PRESENT.fullmatch(line):
            names = re.split(r"[,;，、；]| and ", present[1])
            found += [Utterance(line=number, speaker=it.strip(), text="") for it in names if it.strip()]
            continue
        named = None if voice else _SPEAKER_ALONE.fullmatch(line) or _SPEAKER.match(line)
        name = next(filter(None, named.groups())).strip() if named else ""
        if _HEADER.fullmatch(name):
            continue
        if is_labelled := bool(named and len(name.split()) <= 4 and not _NOT_A_NAME.fullmatch(name)):
            speaker, line = name, line[named.end() if named else 0 :]
        speaker = voice or speaker
        # Subtitles and wrapped text break a sentence wherever the screen ends.
        goes_on = has_cues or (not (is_labelled or stamp) and line[:1].islower())
        if goes_on and line and found and found[-1].speaker == speaker and _runs_on(found[-1].text):
            found[-1].text += " " * (found[-1].text[-1].isascii() or line[0].isascii()) + line
        elif line:
            found.append(Utterance(line=number, speaker=speaker, text=line))
    return found


def _runs_on(text: str) -> bool:
    return 0 < len(text) < 300 and text[-1] not in ".!?。！？…"


def _cue_lines(lines: list[str]) -> Iterator[tuple[int, str | None, str]]:
    """Each with the speaker that its markup names."""
    in_cue = False
    for number, line in enumerate(lines, 1):
        if re.match(rf"{_CLOCK} *-->", line) or not line:
            in_cue = bool(line) or (in_cue and "-->" in lines[number - 2])
        elif in_cue and not (line.isdecimal() and "-->" in "".join(lines[number : number + 1])):
            is_first = "-->" in lines[number - 2] and bool(lines[number : number + 1] and lines[number])
            if is_first and re.fullmatch(
                r"[A-Z][a-z]+(?:,? [A-Z][a-z]+){1,2}(?: \(\w+\))?", line
            ):  # As Teams saves it.
                yield number, _named(line), ""
                continue
            words = html.unescape(re.sub(r"</?[a-z\d][^<>]{0,110}>|\{\\an\d\}", "", line)).strip()
            yield number, _named(voice[1]) if (voice := _VOICE.search(line)) else None, words


def _named(voice: str) -> str:
    return re.sub(f"{_ASIDE}$", "", html.unescape(voice).strip())
