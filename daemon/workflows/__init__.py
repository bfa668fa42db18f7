"""Workflows of agents that turn commits, chats and code into knowledge."""
