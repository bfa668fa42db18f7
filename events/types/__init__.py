"""Every stored event. Their tags and fields are a released format."""
