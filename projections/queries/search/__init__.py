"""From matches of the index to ranked hits."""
