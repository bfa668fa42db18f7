"""An event in one line."""

from typing import Any

from loregraph.events.support.wording import counted, flat, shortened

_GIST_CHARS = 110


def gist(kind: str, body: object) -> str:
    return shortened(_gist(kind, body if isinstance(body, dict) else {}), _GIST_CHARS)


def _gist(kind: str, body: dict[str, Any]) -> str:
    match kind:
        case "commit.seen":
            return f"{body.get('sha', '')[:10]} {body.get('message', '').partition(chr(10))[0]}"
        case "ref.moved":
            return f"{body.get('name')} → {(body.get('target') or 'deleted')[:10]}"
        case "checkout.changed":
            at = f"{(body.get('head') or 'no commit')[:10]} on {body.get('branch') or 'no branch'}"
            return f"{body.get('checkout') or 'main checkout'} at {at}"
        case "turn.seen":
            opening = " ".join(block[2][:200] for block in body.get("blocks", [])[:2])
            return f"{body.get('role')}: {flat(opening)}"
        case "transcript.read":
            return f"{body.get('path')} (+{counted(len(body.get('placed', ())), 'turn')})"
        case "entity.edited":
            fields = dict.fromkeys(write.get("field", "") for write in body.get("writes", ()))
            author = body.get("author", "").partition(" <")[0]
            return f"{body.get('key')} by {author}: {', '.join(fields)}"
        case "blob.parsed" | "blob.edited":
            key = body.get("key", "")
            return f"{key[:10]} {key.partition(':')[2]}"
        case "code.indexed":
            return counted(len(body.get("files", ())), "file")
        case "changes.kept":
            return str(body.get("file") or "private")
        case "changes.heard":
            return counted(len(body.get("ranks", ())), "file")
        case "changes.moved":
            return ", ".join(f"{len(v)} {k}" for k, v in body.items() if isinstance(v, list))
        case "text.erased":
            return f"from {counted(len(body.get('masked', ())), 'event')}, by {body.get('author')}"
        case "identities.mapped":
            return counted(len(body.get("canonical", ())), "identity", "identities")
        case "update.completed":
            commits, chats = body.get("commits", 0), body.get("sessions", 0)
            return f"{counted(commits, 'commit')} and {counted(chats, 'chat')}"
        case "run.started":
            return f"{body.get('run')} {body.get('workflow', {}).get('name')}"
        case "step.started" | "step.ended":
            return f"{body.get('step')} {body.get('output', {}).get('summary', '')}"
        case "route.decided" | "workflow.modified":
            return f"{body.get('step')}: {body.get('decision', 'changed')}. {body.get('reason')}"
        case "findings.kept":
            return counted(len(body.get("held", ())), "finding")
        case _:
            own = (value for key, value in body.items() if key not in ("type", "previous"))
            texts = [text[:_GIST_CHARS] for text in own if isinstance(text, str)]
            return flat(" ".join(texts[:4]))
