"""Puts the MCP server into coding agents' project configs, and takes it out again."""
