"""The steps of graphs/maintenance.py."""
