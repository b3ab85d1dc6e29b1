"""A module or a folder for each format. The registry says what each must offer."""
