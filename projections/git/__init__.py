"""The folds of commits, refs and checkouts."""
