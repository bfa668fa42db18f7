"""The files of insight documents, and the images of their diagrams."""
