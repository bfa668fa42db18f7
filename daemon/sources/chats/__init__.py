"""Follows the chats: finds their files, reads them, and settles what becomes of one that goes."""
