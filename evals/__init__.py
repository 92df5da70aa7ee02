"""One suite per process, and the stand-ins that they run against."""
