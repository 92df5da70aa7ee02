"""One process per file."""
