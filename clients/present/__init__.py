"""One page for each reply, drawn for a terminal or as markdown."""
