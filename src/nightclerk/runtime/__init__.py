"""Projects and their stored runs. Start reading at `runner.py`, or at `client.py` for what needs no graph."""
