"""Chats, as a view shows them."""
