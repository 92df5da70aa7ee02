"""Which MQTT messages count as one. The tests against a real broker are among the connectors'."""

from paho.mqtt.client import MQTTMessage

from nightclerk.connectors.subscriptions import Listener
from nightclerk.core.settings import Subscription
from tests.building import in_turn, sql


async def test_a_message_like_yesterdays_is_news_unless_the_broker_resends_it(open_clerk, database):
    async def note(state):
        return {}

    clerk = await open_clerk(in_turn(note))
    terms = Subscription(url="mqtt://127.0.0.1", topic="pumps", process="p")
    listener = Listener(clerk._runner, "pumps", terms, lambda: True)

    async def runs_after(**flags):
        message = MQTTMessage(topic=b"pumps")
        message.payload = b'{"order": "stalled"}'
        for name, value in flags.items():
            setattr(message, name, value)
        await listener._take(message)
        return len(await clerk.runs())

    assert [await runs_after(), await runs_after()] == [1, 1]
    sql(database, "UPDATE nightclerk_runs SET created_at = created_at - interval '1 day'")
    assert [await runs_after(dup=True), await runs_after(retain=True)] == [1, 1]
    assert [await runs_after(), await runs_after()] == [2, 2]
