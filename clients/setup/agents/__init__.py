"""Puts the MCP server and the hooks into coding agents' project configs, and takes them out."""
