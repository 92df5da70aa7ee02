"""Finding a project, loading its code, and checking it."""
