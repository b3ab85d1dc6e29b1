"""What the drop-ins in `compat` are built from."""
