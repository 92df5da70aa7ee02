"""Starts a run for each MQTT message. A message is acknowledged only once its run is stored."""

import asyncio
import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from nightclerk.connectors.auth import Basic
from nightclerk.connectors.http import checked_url
from nightclerk.connectors.mqtt import KEY_PROPERTY, Connection
from nightclerk.core import clock
from nightclerk.core.errors import ToolError, UsageError
from nightclerk.core.exact_json import EXACT_JSON
from nightclerk.core.journal.callers import acting_as, current_traceparent
from nightclerk.core.journal.entries import Caller
from nightclerk.core.scope import on_behalf_of
from nightclerk.core.settings import Subscription, expanded
from nightclerk.execution.tools.secrets import Secret
from nightclerk.runtime.creation import RunOptions
from nightclerk.runtime.runner import Runner
from nightclerk.storage.actions import record_action

log = logging.getLogger("nightclerk.worker")

_HOUR = timedelta(hours=1)


class Listener:
    """A broker lets one connection have a session, so only the worker that `leads` listens."""

    def __init__(self, runner: Runner, name: str, subscription: Subscription, leads: Callable[[], bool]) -> None:
        self._runner, self._name, self._subscription, self._leads = runner, name, subscription, leads
        self._input = runner.runtime.code.process(subscription.process).input
        self._url = expanded(subscription.url)
        self._auth = (
            Basic(subscription.user, Secret.env(subscription.password_env or "")) if subscription.user else None
        )
        # The same for all workers on one database, and for no other deployment.
        self._session = "nc-" + runner.runtime.key.sign("subscription", f"{runner.database.schema} {name}").hex()[:20]
        checked_url(self._url, "mqtt", "mqtts")

    async def listen(self) -> None:
        if not self._leads():
            return
        arrived: list[Any] = []
        with Connection(self._url, self._auth, session=self._session) as connection:
            client = connection.client
            client.on_message = lambda client, data, message: arrived.append(message)
            try:
                await asyncio.to_thread(connection.open, 5)
                client.subscribe(self._subscription.topic, qos=1)
                await asyncio.to_thread(connection.answer, 5, ToolError)
            except ToolError as error:
                raise UsageError(f"Subscription {self._name}: {error}") from None
            log.info("Subscription %s is listening.", self._name)
            while self._leads():
                while arrived:
                    await self._take(message := arrived.pop(0))
                    client.ack(message.mid, message.qos)
                if await asyncio.to_thread(client.loop, 0.2):
                    return

    async def _take(self, message: Any) -> None:
        try:
            given, key = self._read(message)
            caller = Caller(name=f"mqtt {self._name}", address=self._url)
            with acting_as(caller, current_traceparent()), on_behalf_of(tenant=self._subscription.tenant):
                key = f"mqtt {self._name} {key}" if key is not None else await self._key_by_content(message)
                options = RunOptions(key, tags=[f"mqtt:{self._name}"])
                await self._runner.create(self._subscription.process, given, options, hold=False)
        except UsageError as error:  # Left unacknowledged it would come for ever, so it is kept here instead.
            log.warning("Subscription %s refused a message. %s", self._name, error)
            kept = f"{error} {message.topic!r} {message.payload[:10_000]!r}"
            await record_action(self._runner.database, "refuse a message", self._name, detail=kept.replace("\0", ""))

    def _read(self, message: Any) -> tuple[Any, str | None]:
        try:
            payload = EXACT_JSON.decode(message.payload.decode("utf-8-sig"))
        except (ValueError, ArithmeticError, RecursionError):
            payload = message.payload.decode(errors="replace")
        fields = payload if isinstance(payload, dict) else {}
        if named := self._subscription.key:
            if not isinstance(value := fields.get(named), str | int):
                raise UsageError(f"It has no {named}, which is its key.")
            key: str | None = str(value)
        else:
            key = dict(getattr(message.properties, "UserProperty", ())).get(KEY_PROPERTY) or None
        return self._input.known({**fields, "topic": message.topic, "payload": payload}), key

    async def _key_by_content(self, message: Any) -> str:
        """A message like one of the last hour or two is that one again. Later it is news, unless the broker resends."""
        content = sha256(message.topic.encode() + b"\0" + message.payload).hexdigest()[:32]
        key, now = f"mqtt {self._name} {content}", clock.now()
        first = await self._started_at(key)
        if first is None or message.dup or message.retain or now - first < _HOUR:
            return key
        earlier, current = (f"{key} {moment:%Y-%m-%dT%H}" for moment in (now - _HOUR, now))
        return earlier if await self._started_at(earlier) else current

    async def _started_at(self, key: str) -> datetime | None:
        runs = await self._runner.client.runs(graph=self._subscription.process, key=key, limit=1)
        return runs[0].created_at if runs else None
