"""Patterns, significance, and what an LLM makes of findings."""
