"""Workers, on DBOS."""
