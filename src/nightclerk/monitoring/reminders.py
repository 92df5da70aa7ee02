"""Tells a role of a new review, reminds it, and then escalates. No notice holds anything that a customer wrote."""

from psycopg.rows import DictRow

from nightclerk.core.settings import Role, Settings
from nightclerk.monitoring import outbox
from nightclerk.storage.database import Database

_NEW, _REMINDER, _ESCALATION = 1, 2, 3
_TITLES = {
    "en": {
        _NEW: "A review waits for you: {about}",
        _REMINDER: "Reminder: a review has waited {minutes} min: {about}",
        _ESCALATION: "Escalated: {role} has left a review for {minutes} min: {about}",
    },
    "zh": {
        _NEW: "有一项审核等待处理：{about}",
        _REMINDER: "提醒：一项审核已等待 {minutes} 分钟：{about}",
        _ESCALATION: "升级：{role} 已有 {minutes} 分钟未处理一项审核：{about}",
    },
}


async def announce_reviews(database: Database, settings: Settings, console: str) -> None:
    roles, usual = settings.roles.values(), Role()
    times = {
        "roles": list(settings.roles),
        "remind": [float(role.remind_after) for role in roles],
        "escalate": [float(role.escalate_after) for role in roles],
        "usual_remind": float(usual.remind_after),
        "usual_escalate": float(usual.escalate_after),
    }
    for row in await database.all("reviews_to_announce", **times):
        # One that grew old while no server was up gets its latest notice, and its own role still hears of it.
        stages = [_NEW, _ESCALATION] if (row["notices"], row["stage"]) == (0, _ESCALATION) else [row["stage"]]
        await outbox.post(database, (each for stage in stages for each in _notices(settings, console, row, stage)))
        await database.all("mark_noticed", id=row["id"], stage=row["stage"])


def _notices(settings: Settings, console: str, review: DictRow, stage: int) -> list[outbox.Message]:
    role = settings.role(review["role"]).escalate_to if stage == _ESCALATION else review["role"]
    about = ", ".join(filter(None, (review["graph"], review["tool"])))
    words = _TITLES[settings.role(role).language][stage]
    title = words.format(about=about, role=review["role"], minutes=round(review["seconds"] / 60))
    return outbox.notices(settings, role, f"{review['id']} {stage}", title, f"{console}/reviews/{review['id']}")
