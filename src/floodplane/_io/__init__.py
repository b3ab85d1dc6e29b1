"""Reading and writing files. A format and its library load only when they are used."""
