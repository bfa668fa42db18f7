"""The only words that a web search ever sends, as no rule could tell a code name from a word."""

from collections.abc import Container

from loregraph.events.types.findings import Finding
from loregraph.projections.text.fences import without_code

_FEWEST_WORDS = 2
_MOST_WORDS = 6
_TECHNOLOGIES = """
android angular ansible apache asgi asyncio aws azure babel bash bazel celery cmake cors csrf css
csv cypress deno django dns docker docutils elasticsearch electron eslint fastapi flask gcc gevent
git github gitlab golang gradle graphql grpc gunicorn html http https ios java javascript jest
jinja jquery json jsonl jwt kafka kotlin kubernetes latex ldap linux llm macos markdown maven mcp
mongodb mypy mysql nginx npm numpy oauth openapi opentelemetry pandas pdf php pip playwright
postgres postgresql prometheus protobuf pydantic pypi pytest python pytorch rabbitmq react redis
regex rpc ruby ruff rust sdk setuptools smtp sphinx sql sqlalchemy sqlite ssh ssl svelte svg swift
systemd tcp terraform tls toml tox typescript udp unicode unix url uuid vite vue wasm webpack
websocket werkzeug windows wsgi wsl xml xss yaml"""
_TOPICS = """
abstraction accessibility adapter algorithm analytics annotation api application architecture
argument array async asynchronous atomic attribute authentication authorization autocomplete
backoff backup batch benchmark binary blueprint browser buffer build bundle cache caching callback
certificate channel checksum class cli client cloud cluster command compatibility compiler
compression concurrency config configuration connection constraint container context cookie
coroutine coverage crash credential cron cursor daemon database deadlock debounce debug debugging
decorator dependencies dependency deployment deprecate deprecation deserialization directory
dispatch documentation domain download driver encoding encryption endpoint environment escaping
event exception export extension factory fallback file filesystem filter fixture format framework
gateway generator graph handler hash hashing header hook idempotent immutable import index
inheritance injection installation integration interface internationalization isolation iterator
key latency layer lazy leak library limit linter linting loading locale lock locking logger logging
login loop memory merge message metadata metrics middleware migration mock model module monitoring
monorepo mutex namespace network notification observer package packaging pagination parallel parser
parsing password path performance permission pipeline plugin polling pool process profiling protocol
provider proxy query queue race rate recursion redirect registry release rendering replication
request response retries retry rollback rotation route router routing runtime sandbox scheduler
schema scope search secret security serialization server session shell shutdown signal signing
singleton snapshot socket sorting stack startup state static storage stream streaming subprocess
symlink sync telemetry template terminal testing theme thread threading timeout timestamp timezone
token tracing transaction translation type typing upgrade upload validation variable versioning
view watcher webhook worker workflow workspace"""
_VOCABULARY = frozenset((_TECHNOLOGIES + _TOPICS).split())


def web_topic(finding: Finding, people: Container[str]) -> str | None:
    """`people` are the words of authors' names, such as Ruby."""
    words: dict[str, None] = {}
    for text in (finding.name, *finding.observations[:1]):
        for token in without_code(text).split():
            # A path or an identifier is one token, and so is never in the vocabulary.
            word = token.lstrip("(“\"'").rstrip(".,;:!?)”\"'").lower()
            known = word if word in _VOCABULARY else word.removesuffix("s")
            if known in _VOCABULARY and word not in people:
                words[known] = None
    return " ".join(list(words)[:_MOST_WORDS]) if len(words) >= _FEWEST_WORDS else None
