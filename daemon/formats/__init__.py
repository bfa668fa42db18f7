"""Turn files into edits with their original stamps. The fold does all merging."""
