"""The chats that Claude Code and Codex keep for themselves, a JSON record on each line."""
