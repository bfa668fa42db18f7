"""Makes a request a typed method of the Python client, whose parameters are its fields."""

import abc
import functools
import inspect
import os
from collections.abc import Callable
from typing import Any, Generic, ParamSpec

from loregraph.events.requests.base import ReplyT, Request, RequestT

Fields = ParamSpec("Fields")
FilePath = str | os.PathLike[str]


class Methods(abc.ABC):
    """Each subject lists its methods in a subclass, and the client inherits them all."""

    @abc.abstractmethod
    def call(self, request: Request[ReplyT]) -> ReplyT: ...


class Method(Generic[Fields, ReplyT]):
    """Makes a request of its arguments, and gives that to `send`."""

    def __init__(
        self, kind: Callable[Fields, RequestT], send: Callable[[Any, RequestT], ReplyT]
    ) -> None:
        self._kind: Callable[..., Any] = kind
        self._send = send

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, client: object, owner: type) -> Callable[Fields, ReplyT]:
        bound: Callable[Fields, ReplyT] = self._function.__get__(client, owner)
        return bound

    @functools.cached_property
    def _function(self) -> Any:
        """A real function, for `help` and `inspect`. It is made late, to save start-up time."""

        def send(client: object, /, *arguments: object, **options: object) -> ReplyT:
            return self._send(client, self._kind(*arguments, **options))

        own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        fields = inspect.signature(self._kind).parameters.values()
        vars(send)["__signature__"] = inspect.Signature([own, *fields])
        send.__name__ = send.__qualname__ = self._name
        send.__doc__ = self._kind.__doc__
        return send


def method(kind: Callable[Fields, Request[ReplyT]]) -> Method[Fields, ReplyT]:
    return Method(kind, lambda client, request: client.call(request))


def as_text(path: FilePath | None) -> str | None:
    return None if path is None else os.fspath(path)
