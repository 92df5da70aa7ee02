"""The steps of graphs/minutes.py."""
