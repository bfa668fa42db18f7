"""Real coding agents, each run with no account against a scripted model."""
