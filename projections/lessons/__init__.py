"""Problems that were met, what was tried, and what came of it."""
