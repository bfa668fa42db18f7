"""The formats of chats."""
