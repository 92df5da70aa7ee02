"""Monitoring. All of it is drawn from the journal."""
