"""What agents' hooks add to a session."""
