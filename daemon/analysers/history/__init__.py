"""How the history agents read commits and chats."""
