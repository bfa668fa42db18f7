"""LLMs, which are off until the user's own settings name one."""
