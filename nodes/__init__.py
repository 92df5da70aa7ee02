"""The steps of each process."""
