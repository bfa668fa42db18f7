"""What an insight document says and draws."""
