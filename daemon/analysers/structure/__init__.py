"""What the code graph says of packages and types."""
