"""Troubleshooting sessions in CCKMS's shape."""

ERROR = "ImportError: cannot import name 'Mapping' from 'collections' (/opt/lib/collections.py)"
FIX = "Pin the resolver package to its third major version"


def record(day=1, error=ERROR, fix=FIX, *, worked=True, failed=None, files=(), branch="main"):
    outcome = "success" if worked else "failure"
    attempts = [{"approach": failed, "outcome": "failure"}] if failed else []
    attempts.append({"approach": fix, "outcome": outcome, "files_modified": list(files)})
    return {
        "session_id": f"2026-03-{day:02}_10:00:00",
        "timestamp": f"2026-03-{day:02}T10:00:00Z",
        "context": {"branch": branch, "initial_failures": [error]},
        "attempts": [{"attempt_number": n, **a} for n, a in enumerate(attempts, start=1)],
        "final_status": outcome,
    }
