"""The web app, and the local server that stands between it and the daemon."""
