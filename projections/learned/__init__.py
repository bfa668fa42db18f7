"""Small classifiers, and their weights. `benchmarks/learning/` fits them."""
