"""A file for each command. It prepares blocks, runs an operation, and finishes blocks."""
