"""What may be sent to a search engine, and how it is asked."""
