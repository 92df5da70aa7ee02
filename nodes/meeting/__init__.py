"""The steps of graphs/meeting.py."""
