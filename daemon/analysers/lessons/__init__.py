"""Draws lessons from chats and commits."""
