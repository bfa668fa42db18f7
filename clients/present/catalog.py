"""Finds a verb's page: in the module here that is named as its request's module is."""

import importlib.util
from collections.abc import Callable
from typing import Any, TypeVar

from loregraph.clients.present.inline import Code, Either
from loregraph.clients.present.page import Page
from loregraph.events.replies import Answer, Status
from loregraph.events.requests.base import Request
from loregraph.events.support.errors import LoregraphError

Presenter = Callable[[Any, Any], Page]
PresenterT = TypeVar("PresenterT", bound=Presenter)

_PRESENTERS: dict[type[Request], Presenter] = {}


def presents(*requests: type[Request]) -> Callable[[PresenterT], PresenterT]:
    """Marks the function that makes a page of such a request and its reply."""

    def register(presenter: PresenterT) -> PresenterT:
        _PRESENTERS.update(dict.fromkeys(requests, presenter))
        return presenter

    return register


def page_for(request: Request, reply: object) -> Page:
    """What all replies have in common is added here, so no page can lack it."""
    # Only this subject is loaded, which saves start-up time.
    module = f"{__package__}.{type(request).__module__.rpartition('.')[2]}"
    if importlib.util.find_spec(module):
        importlib.import_module(module)
    if (presenter := _PRESENTERS.get(type(request))) is None:
        remedy = f"Add one to {module}, with `@presents({type(request).__name__})`."
        raise LoregraphError("internal", f"`{request.op}` has no page. {remedy}")
    page = presenter(request, reply)
    page.notes = getattr(reply, "notes", ())
    if isinstance(reply, Answer | Status):
        page.state = reply
    if as_of := getattr(request, "as_of", None):
        page.title = (page.title, Either(agent=(", as of ", Code(as_of))))
    return page
