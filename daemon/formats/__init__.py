"""One module for each format of file that is read or written. They take and return values.

A file of knowledge becomes edits with their original stamps; the fold does all merging.
"""
