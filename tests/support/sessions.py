"""Troubleshooting sessions in CCKMS's shape."""

import json

STORE = ".claude/knowledge"
PATH = f"{STORE}/sessions/2025-06-01_101500_session.json"
NAME = "Session 2025-06-01_10:15:00"


def session(**changes):
    return {
        "session_id": "2025-06-01_10:15:00",
        "timestamp": "2025-06-01T10:15:00Z",
        "context": {"branch": "ci", "initial_failures": ["OSError: port 8080 is taken"], "x": None},
        "attempts": [
            {"approach": "Sleep first", "outcome": "failure", "files_modified": ["slow.py"]},
            {"approach": "Bind port zero", "outcome": "success", "files_modified": ["serve.py"]},
        ],
        "final_status": "success",
        "total_duration_minutes": 12,
        "solution_patterns": [{"pattern_id": "port", "solution_template": "Let the kernel pick"}],
        "mood": {"after": ["relieved", 1.5]},
        **changes,
    }


def session_text(**changes):
    return json.dumps(session(**changes), indent=2)
