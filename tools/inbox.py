"""Incoming mail, as .eml files."""

import re
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.utils import getaddresses

from pydantic import BaseModel

from nightclerk import ToolError, tool
from tools.files import FileName, reading

_LARGEST_BYTES = 50 * 2**20
# Where a signature or an earlier mail of the thread begins.
_THE_REST = re.compile(
    r"(?im)^(?:-- ?|-{2,} ?(?:original message|原始邮件|forwarded).*|on .{0,200}(?:\n.{0,200})?wrote:|.{0,200}写道[:：]"
    r"|(?:from|发件人) ?[:：](?:.*@.*|.*\n(?:sent|date|发送时间|日期) ?[:：].*)"
    r"|(?:thanks|thank you|(?:best|kind|warm)?(?: ?regards)|best|cheers|sincerely|此致|祝好)[,，]?)\s*$"
)


class Mail(BaseModel):
    sender: str
    others: list[str]
    subject: str
    sent_at: datetime | None
    text: str


@tool(effect="read")
def read_mail(file: FileName) -> Mail:
    """A mail's own words, without what it quotes."""
    with reading(file) as path:
        if path.suffix.lower() != ".eml" or path.stat().st_size > _LARGEST_BYTES:
            raise ToolError("input_invalid", f"{file} is not an .eml file of up to {_LARGEST_BYTES // 2**20} MB.")
        raw = path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
    try:
        message = message_from_bytes(raw, policy=policy.default)
        body = message.get_body(("plain", "html"))
        text = body.get_content() if body.get_content_charset() else body.get_payload(decode=True).decode()  # type: ignore[union-attr]
        senders, others = (
            [address.lower() for _, address in getaddresses(fields) if "@" in address]
            for fields in (message.get_all("from", []), message.get_all("to", []) + message.get_all("cc", []))
        )
        sender, sent_at = senders[0], getattr(message["date"], "datetime", None)
    except (LookupError, AttributeError, ValueError, RecursionError):
        raise ToolError("input_invalid", f"{file} is not a mail with a sender and readable text.") from None
    if body and body.get_content_subtype() == "html":
        text = _visible(text)
    text = "\n".join(text.replace("\xa0", " ").splitlines())
    own = "\n".join(line for line in _THE_REST.split(text)[0].splitlines() if not line.startswith(">"))
    subject = re.sub(
        r"(?i)^(?:(?:re|fwd?|回复|答复|转发) ?[:：]\s*)+", "", " ".join(str(message["subject"] or "").split())
    )
    return Mail(
        sender=sender,
        others=others,
        subject=subject.encode(errors="replace").decode()[:200],
        sent_at=sent_at and sent_at.replace(tzinfo=sent_at.tzinfo or UTC),
        text=own.strip()[:5000],
    )


def _visible(html: str) -> str:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(html, "html.parser")
    for unseen in page.select("head, style, script, blockquote"):
        unseen.extract()
    for block in page.select("p, div, br, li, tr"):
        block.insert_before("\n")
    return page.get_text()
