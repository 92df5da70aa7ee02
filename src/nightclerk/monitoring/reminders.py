"""Tells a role of a new review, reminds it, and then escalates. No notice holds anything that a customer wrote."""

from typing import NamedTuple

from nightclerk.core.settings import Role, Settings
from nightclerk.monitoring import outbox
from nightclerk.storage.database import Database
from nightclerk.storage.queries import Store, rows, statement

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


class _Due(NamedTuple):
    id: str
    role: str
    notices: int
    stage: int
    graph: str
    tool: str | None
    seconds: float


class _Reminders(Store):
    @rows(_Due)
    def reviews_to_announce(
        self, roles: list[str], remind: list[float], escalate: list[float], usual_remind: float, usual_escalate: float
    ) -> str:
        """`stage` is 1 for a new review, 2 once a reminder is due and 3 once it is to be escalated."""
        return """SELECT review.id, review.role, review.notices, due.stage, run.graph, entry.tool,
                   extract(epoch FROM now() - opened_at)::float AS seconds
            FROM nightclerk_reviews AS review
            LEFT JOIN unnest(%(roles)s::text[], %(remind)s::float[], %(escalate)s::float[])
                AS terms (role, remind, escalate) USING (role)
            CROSS JOIN LATERAL (SELECT CASE
                WHEN opened_at < now() - make_interval(secs => nullif(coalesce(escalate, %(usual_escalate)s), 0)) THEN 3
                WHEN opened_at < now() - make_interval(secs => nullif(coalesce(remind, %(usual_remind)s), 0)) THEN 2
                ELSE 1 END AS stage
            ) AS due JOIN nightclerk_runs AS run ON run.id = review.run_id
            JOIN nightclerk_journal AS entry ON (entry.run_id, entry.seq) = (review.run_id, review.seq)
            WHERE decision IS NULL AND incident IS NULL AND review.role <> 'user' AND notices < stage
              AND NOT coalesce(tags @> '{shadow}', false)
            ORDER BY opened_at LIMIT 500"""

    @statement
    def mark_noticed(self, id: str, stage: int) -> str:
        return "UPDATE nightclerk_reviews SET notices = %(stage)s WHERE id = %(id)s AND notices < %(stage)s"


async def announce_reviews(database: Database, settings: Settings, console: str) -> None:
    roles, reminders = [Role(), *settings.roles.values()], _Reminders(database)
    usual_remind, *remind = (float(role.remind_after) for role in roles)
    usual_escalate, *escalate = (float(role.escalate_after) for role in roles)
    for due in await reminders.reviews_to_announce(
        list(settings.roles), remind, escalate, usual_remind, usual_escalate
    ):
        # One that grew old while no server was up gets its latest notice, and its own role still hears of it.
        stages = [_NEW, _ESCALATION] if (due.notices, due.stage) == (0, _ESCALATION) else [due.stage]
        await outbox.post(database, (each for stage in stages for each in _notices(settings, console, due, stage)))
        await reminders.mark_noticed(due.id, due.stage)


def _notices(settings: Settings, console: str, review: _Due, stage: int) -> list[outbox.Message]:
    role = settings.role(review.role).escalate_to if stage == _ESCALATION else review.role
    about = ", ".join(filter(None, (review.graph, review.tool)))
    words = _TITLES[settings.role(role).language][stage]
    title = words.format(about=about, role=review.role, minutes=round(review.seconds / 60))
    return outbox.notices(settings, role, f"{review.id} {stage}", title, f"{console}/reviews/{review.id}")
