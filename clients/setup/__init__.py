"""What connects loregraph to agents and systemd, and checks that it works."""
