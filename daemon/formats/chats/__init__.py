"""The formats of chats: one module for each agent, listed in `table`, and SpecStory's markdown."""
