"""Resolved tickets and engineering notes. They are masked here, so the journal never holds them as they were."""

import re
from datetime import date

from pydantic import BaseModel, Field

from backoffice.company_records import ResolvedTicket
from nightclerk import ToolError, mask, tool
from nightclerk.files import read_document
from tools.files import FileName, reading, within_limit
from tools.office import listed

_SUFFIXES = (".md", ".markdown", ".txt", ".html", ".htm", ".pdf", ".docx")
_NAMED = r"(?:pass(?:word|wd|phrase)|_pass|pwd|secret(?:_key)?|token|(?:api|access)[ _-]?key|密码|密钥|口令)"
_SAID = r"(?: is| was(?: \w+ to)?|已?(?:重置|修改|设置|改|设)?[是为])"
_A_STATE = r"(?:\w+ed|in\w*|wrong|not|missing|too|the|an?|valid|correct|empty)\b(?![@!#$])"
_SECRETS = re.compile(
    rf"(?i)(?P<name>{_NAMED}[\"'*`]*(?: ?[:=：|]\** ?|{_SAID}(?:[:：] ?| ?(?!(?a:{_A_STATE}))))"
    r"|bearer |authorization: basic )"
    r"(?![:：*])[^\s，。；]+|(?<=://)(?P<user>[^\s:/@]{1,99}:)\S{1,200}(?=@)"
    r"|(?-i:(?<![A-Za-z\d])[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}[A-Z\d]{0,3})"  # A bank account.
    r"|(?<![a-z])(?:sk|pk|gh[pousr]|xox[a-z])[-_][\w-]{16,}|AKIA[A-Z\d]{16}|eyJ[\w-]{8,}\.[\w.-]+"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?"
)


class Source(BaseModel):
    """`substance` is the part that would help someone: a ticket's resolution, or a note's body."""

    source: str
    title: str
    substance: str


class Gathered(BaseModel):
    sources: list[Source] = Field(default_factory=list)
    problems: list[str] = Field(default_factory=list)


def masked(text: str, name: str = "") -> str:
    """Of names, only the customer's own is known."""
    parts = [re.escape(each) for each in (name, *name.split()) if len(each) > 1]
    text = re.sub(f"(?i)(?<![a-z])(?:{'|'.join(parts)})(?![a-z](?<![一-鿿].))", "[customer]", text) if parts else text
    return str(mask(_SECRETS.sub(lambda found: f"{found['name'] or found['user'] or ''}[secret]", text))).strip()


@tool(effect="read", timeout=60)
async def list_resolved_tickets(since: date) -> list[Source]:
    """The tickets that were resolved from a day on."""
    return [
        Source(
            source=f"ticket {it.id}",
            title=masked(it.problem, it.customer_name),
            substance=masked(it.resolution, it.customer_name),
        )
        for it in await listed(ResolvedTicket)
        if it.resolved_on >= since
    ]


@tool(effect="read", timeout=600)
def read_notes(path: FileName) -> Gathered:
    """Each section of a document, or of those in a folder. One that cannot be read is named, and the rest are taken."""
    gathered, size = Gathered(), 0
    with reading(path) as top:
        files = sorted(top.rglob("*")) if top.is_dir() else [top]
    for file in (each for each in files if each.suffix.lower() in _SUFFIXES or each == top):
        name = "/".join([path.rstrip("/"), *file.relative_to(top).parts])
        if any(part.startswith((".", "~$")) for part in file.relative_to(top).parts):
            continue
        try:
            with reading(str(file)) as allowed:
                document = read_document(allowed)
        except ToolError as error:
            gathered.problems.append(error.message.replace(str(file), name))
            continue
        within_limit(path, size := size + sum(len(each.text) for each in document.sections))
        gathered.problems += [f"{name}: page {page} could not be read." for page in document.unreadable]
        gathered.sources += [
            Source(source=name, title=masked(it.heading), substance=masked(it.text)) for it in document.sections
        ]
    return gathered
