"""Knowledge and the files that carry it through git."""
