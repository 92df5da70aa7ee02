"""Stored runs whose calls do not all reach outside: shadow runs and reruns."""
