"""The folds of workflows' runs, and of what LLMs replied in them."""
