"""What `boards` and `mines` share."""
