"""The kernel's queries. A feature keeps its own."""
