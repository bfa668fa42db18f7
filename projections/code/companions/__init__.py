"""Which files are likely to change with a given one: the signs, and the weights that they get."""
