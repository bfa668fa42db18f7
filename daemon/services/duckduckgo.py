"""Asks DuckDuckGo's page for browsers without scripts, as it has no search API."""

import http.client
import time
import urllib.parse
import urllib.request
from html.parser import HTMLParser

from loregraph.events.support.limits import MB

_TIMEOUT_S = 5.0
_MOST_BYTES = 1 * MB
_LONGEST_TITLE = 150
_LONGEST_URL = 500


class SearchFailed(Exception):
    pass


def search(endpoint: str, words: str) -> list[dict[str, str]]:
    """Each result's title and URL, the best first."""
    page = _Results()
    try:
        page.feed(_fetch(endpoint, words).decode(errors="replace"))
    # The parser asserts when it meets a malformed declaration.
    except (OSError, ValueError, AssertionError, http.client.HTTPException) as error:
        raise SearchFailed(str(error) or type(error).__name__) from error
    if not page.is_results:
        raise SearchFailed("the reply is no page of results")
    titles = {url: " ".join("".join(parts).split()) for url, parts in page.links.items()}
    return [
        {"title": "".join(filter(str.isprintable, title))[:_LONGEST_TITLE], "url": url}
        for url, title in titles.items()
        if title
    ]


def _fetch(endpoint: str, words: str) -> bytes:
    # With these handlers alone, no redirect is followed.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    opener.addheaders = [("User-Agent", "Mozilla/5.0 (compatible; loregraph)")]
    deadline, body = time.monotonic() + _TIMEOUT_S, b""
    with opener.open(endpoint, urllib.parse.urlencode({"q": words}).encode(), _TIMEOUT_S) as reply:
        # It answers 202 when it has been asked too often.
        if reply.status != 200:
            raise SearchFailed(f"it answered with the status {reply.status}")
        while chunk := reply.read1(65_536):
            body += chunk
            if len(body) > _MOST_BYTES:
                raise SearchFailed(f"its reply is larger than {_MOST_BYTES // MB} MB")
            if time.monotonic() > deadline:
                raise SearchFailed("timed out")
    return body


class _Results(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: dict[str, list[str]] = {}
        self.is_results = False
        self._title: list[str] | None = None
        self._is_advert = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        classes = set((given.get("class") or "").split())
        self.is_results |= bool(classes & {"results", "result__a", "no-results"})
        if "result" in classes:
            self._is_advert = "result--ad" in classes
        if tag == "a" and "result__a" in classes and not self._is_advert:
            url = _destination(given.get("href") or "")
            if url and url not in self.links:
                self._title = self.links[url] = []

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            self._title = None

    def handle_data(self, data: str) -> None:
        if self._title is not None:
            self._title.append(data)


def _destination(href: str) -> str | None:
    try:
        url = urllib.parse.parse_qs(urllib.parse.urlsplit(href).query).get("uddg", [href])[0]
        parts = urllib.parse.urlsplit(url)
    except ValueError:
        return None
    host = parts.hostname or ""
    is_web = parts.scheme in ("http", "https") and host and len(url) <= _LONGEST_URL
    if not is_web or f".{host}".endswith(".duckduckgo.com"):
        return None
    return urllib.parse.quote(url, safe="%/:?#@!$&*+,;=")
