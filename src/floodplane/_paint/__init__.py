"""The inside of `paint`, which the command line shares."""
