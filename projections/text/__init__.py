"""Words, sentences, fences and error signatures. It knows nothing of the state."""
