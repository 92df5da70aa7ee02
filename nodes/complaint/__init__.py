"""The complaint process: `steps` are its nodes, and `policy` decides what is owed."""
