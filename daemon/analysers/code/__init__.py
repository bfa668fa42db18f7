"""Turn the text of one source file into its facts."""
