"""Every request, found in the subjects' modules beside this one."""

import importlib
import pkgutil

from loregraph.events import requests
from loregraph.events.requests.base import Request

for _module in pkgutil.iter_modules(requests.__path__, f"{requests.__name__}."):
    importlib.import_module(_module.name)

REQUESTS: dict[str, type[Request]] = {
    kind.op: kind for kind in sorted(Request.loaded(), key=lambda kind: kind.__module__)
}
"""By op."""
