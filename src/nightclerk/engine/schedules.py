"""The schedules in a project's settings."""

from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from croniter import croniter

from nightclerk.engine.loading import Code
from nightclerk.errors import UsageError
from nightclerk.settings import Schedule, Settings


def check_schedules(settings: Settings, code: Code) -> None:
    for name, schedule in settings.schedules.items():
        try:
            try:
                croniter(schedule.cron, second_at_beginning=True).get_next()
            except ValueError:
                example = '"0 9 * * mon-fri"'
                raise UsageError(f"{schedule.cron!r} is not a cron expression that fires, such as {example}.") from None
            try:
                ZoneInfo(schedule.timezone)
            except (KeyError, ValueError, OSError):
                raise UsageError(f'{schedule.timezone!r} is not a time zone such as "Asia/Shanghai".') from None
            code.process(schedule.process).input.check(tick_input(schedule, code, datetime.now(UTC)))
        except UsageError as error:
            raise UsageError(f"nightclerk.toml, schedule {name}: {error}") from None


def tick_input(schedule: Schedule, code: Code, due: datetime) -> dict[str, Any]:
    """A process that has a `scheduled_at` field is told which tick it is running for."""
    wants_time = "scheduled_at" in (code.process(schedule.process).input.fields or ())
    moment = due.astimezone(ZoneInfo(schedule.timezone)).isoformat()
    return {**schedule.input, **({"scheduled_at": moment} if wants_time else {})}
