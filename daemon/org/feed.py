"""One repository's part of the stream: a subject for each change file, with its latest notice."""

import os
from collections.abc import Callable
from typing import NamedTuple

import msgspec
from nats.aio.subscription import Subscription
from nats.js.api import AckPolicy, ConsumerConfig, ConsumerInfo, Header
from nats.js.errors import APIError, NotFoundError

from loregraph.daemon.org import streams
from loregraph.daemon.org.bus import Bus
from loregraph.daemon.org.names import subject
from loregraph.daemon.org.notices import Notice, read_notice
from loregraph.events.support.errors import LoregraphError

_HEARTBEAT_S = 2.0
_SILENCE_S = 5.0
_ABANDONED_AFTER_S = 30.0
_WRONG_SEQUENCE = 10071
_ROOM_FOR_HEADERS = 200
_DUTY = "reading"


class StoredNotice(NamedTuple):
    notice: Notice
    sequence: int


class Feed:
    def __init__(self, bus: Bus, name: str, on_news: Callable[[], None]) -> None:
        self.name = name
        self.held: dict[str, StoredNotice] | None = None
        """By blob. None unless all of it has been read, and more would arrive."""
        self._bus, self._on_news = bus, on_news
        self._overtaken: set[tuple[str, int]] = set()
        self._is_astray = False
        self._following = bus.keep(_DUTY, self._follow)

    @property
    def trouble(self) -> LoregraphError | None:
        return self._bus.troubles.get(_DUTY)

    def close(self) -> None:
        self._following.cancel()

    async def publish(self, blob: str, notice: Notice, replacing: int) -> None:
        """Only if the subject's last message is still `replacing`; 0 if it has none."""
        bus, where = self._bus, subject("changes", self.name, blob)
        payload = msgspec.msgpack.encode(notice)
        if len(payload) + _ROOM_FOR_HEADERS > bus.client.max_payload:
            raise LoregraphError(
                "too_large",
                f"{notice.path} is larger than NATS's `max_payload`, so only git carries it.",
            )
        headers = {Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(replacing)}
        try:
            sending = streams.jetstream(bus).publish(where, payload, headers=headers)
            stored = await bus.permitted(where, sending)
        except APIError as error:
            if error.err_code != _WRONG_SEQUENCE:
                raise
            # Once, another clone was quicker. Twice, the stream was changed behind our back.
            self._is_astray |= (blob, replacing) in self._overtaken
            self._overtaken.add((blob, replacing))
        else:
            if self.held is not None:
                _hold(self.held, blob, StoredNotice(notice, stored.seq))

    async def _follow(self) -> None:
        """From the start each time, so that there is no cursor to outlive a stream."""
        subscription = await self._bus.subscribe(self._bus.client.new_inbox())
        try:
            try:
                consumer = await self._consume(subscription.subject)
            except NotFoundError:
                await self._create_streams()
                consumer = await self._consume(subscription.subject)
            self._overtaken, self._is_astray = set(), False
            was_sent = consumer.delivered and consumer.delivered.consumer_seq
            await self._read(subscription, is_whole=not (consumer.num_pending or was_sent))
        finally:
            self.held = None
            await self._bus.unsubscribe(subscription)

    async def _create_streams(self) -> None:
        try:
            await streams.create_missing(self._bus)
        except LoregraphError as error:
            message = "The streams do not exist yet. A user who may create them must join first."
            raise LoregraphError("unreachable", message) from error

    async def _consume(self, inbox: str) -> ConsumerInfo:
        # With a name, the filter is part of the request's subject, where permissions apply to it.
        config = ConsumerConfig(
            name=os.urandom(12).hex(),
            filter_subject=subject("changes", self.name, "*"),
            deliver_subject=inbox,
            ack_policy=AckPolicy.NONE,
            idle_heartbeat=_HEARTBEAT_S,
            inactive_threshold=_ABANDONED_AFTER_S,
            num_replicas=1,
            mem_storage=True,
        )
        where = f"$JS.API.CONSUMER.CREATE.{streams.CHANGES}.{config.name}.{config.filter_subject}"
        making = streams.jetstream(self._bus).add_consumer(streams.CHANGES, config)
        try:
            return await self._bus.permitted(where, making)
        except LoregraphError as error:
            message = f"NATS does not permit this user to read the changes of {self.name}."
            raise LoregraphError("forbidden", message) from error

    async def _read(self, subscription: Subscription, *, is_whole: bool) -> None:
        """Returns when a message was missed, and raises when the server falls silent."""
        held: dict[str, StoredNotice] = {}
        count, is_news = 0, True
        while not self._is_astray:
            if is_whole and is_news:
                self.held, is_news = held, False
                self._bus.troubles.pop(_DUTY, None)
                self._on_news()
            message = await subscription.next_msg(_SILENCE_S)
            if not message.reply:
                is_whole = (message.headers or {}).get(Header.LAST_CONSUMER) == str(count)
                if not is_whole:
                    return
                continue
            about, blob = message.metadata, message.subject.rpartition(".")[2]
            if about.sequence.consumer != (count := count + 1):
                return
            _hold(held, blob, StoredNotice(read_notice(blob, message.data), about.sequence.stream))
            is_whole, is_news = is_whole or not about.num_pending, True


def _hold(held: dict[str, StoredNotice], blob: str, new: StoredNotice) -> None:
    if blob not in held or held[blob].sequence < new.sequence:
        held[blob] = new
