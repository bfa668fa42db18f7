import threading

from loregraph.daemon.org.bus import Bus
from loregraph.daemon.settings import OrgSettings


def test_closing_ends_a_duty_that_waits_for_a_message(nats):
    bus, listening = Bus(OrgSettings(servers=(nats.url,))), threading.Event()

    async def listen():
        subscription = await bus.subscribe("quiet")
        listening.set()
        await subscription.next_msg(600)

    duty = bus.keep("listening", listen)
    assert listening.wait(30)
    bus.close()
    assert duty.done()
