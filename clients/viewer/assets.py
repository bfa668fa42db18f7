"""The page and the files that it loads."""

import html
import mimetypes
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

_FOLDER = Path(__file__).with_name("static")


class Assets:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        files = (file for file in sorted(_FOLDER.rglob("*")) if file.is_file())
        self._files = {file.relative_to(_FOLDER).as_posix(): file for file in files}

    def page(self, project: str) -> HTMLResponse:
        """It names every module, or the browser would find them one import after another."""
        modules = (name for name in self._files if name.endswith(".js"))
        links = "".join(
            f'<link rel="modulepreload" href="{{static}}/{name}" />' for name in modules
        )
        text = self._files["index.html"].read_text().replace("<!-- modules -->", links)
        text = text.replace("{static}", self._prefix)
        return HTMLResponse(text.replace("{project}", html.escape(project)))

    async def file(self, request: Request) -> Response:
        """Read at once: for dozens of small files, StaticFiles' threads cost more than that."""
        if (file := self._files.get(request.path_params["name"])) is None:
            return Response(status_code=404)
        return Response(file.read_bytes(), media_type=mimetypes.guess_type(file)[0])
