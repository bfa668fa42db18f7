"""What lies outside the process: the embedding model, LLMs and the web."""
