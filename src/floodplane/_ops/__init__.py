"""A file for each operation: its public function, and its definition."""
