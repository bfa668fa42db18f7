"""How a client finds a daemon, and what passes between them."""
