"""The folds of chats, and of their links to commits."""
