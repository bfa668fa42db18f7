"""What several folds are built from."""
