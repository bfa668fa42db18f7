"""A real browser on the viewer, and plain HTTP to its server."""

import http.client
import json
from urllib.parse import parse_qs, urlsplit

# WebGL is drawn in software, and the browser calls none of its own services.
BROWSER_FLAGS = ["--enable-unsafe-swiftshader", "--disable-background-networking"]
LAPTOP = {"width": 1366, "height": 768}
CENTRE_OF = """(id) => {
    const picture = document.querySelector("#graph")?.picture;
    const circle = picture?.scene.circles.get(id);
    return circle && !picture.sigma.getCamera().isAnimated() && picture.onScreen?.(circle);
}"""
# Resolves when the page has nothing more to ask, and has drawn what it got.
ANSWERED = """async () => {
    const app = document.querySelector("script[type=module]").src;
    const { isAsking } = await import(new URL("lib/api.js", app));
    for (let calm = 0; calm < 3; calm = isAsking() ? 0 : calm + 1)
        await new Promise(requestAnimationFrame);
}"""


def token_of(url):
    return parse_qs(urlsplit(url).query)["token"][0]


def fetch(url, path, *, method="GET", body=None, token=True, **headers):
    """The status and the body, which is parsed if it is JSON."""
    if token:
        headers["Authorization"] = f"Bearer {token_of(url)}"
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(url).port, timeout=60)
    try:
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, path, sent, headers)
        reply = connection.getresponse()
        text = reply.read().decode()
    finally:
        connection.close()
    return reply.status, json.loads(text) if "json" in reply.getheader("content-type", "") else text


def click_node(page, node_id):
    """With the mouse, where the node is drawn."""
    at = page.wait_for_function(CENTRE_OF, arg=node_id).json_value()
    page.locator("#graph").click(position={"x": at["x"], "y": at["y"]})


def wait_for_node(page, node_id, *, present=True):
    script = "([id, is]) => document.querySelector('#graph')?.picture?.scene.circles.has(id) === is"
    page.wait_for_function(script, arg=[node_id, present])


def mark_of(page, node_id):
    script = "(id) => document.querySelector('#graph')?.picture?.scene.marks.get(id)"
    return page.wait_for_function(script, arg=node_id).json_value()
