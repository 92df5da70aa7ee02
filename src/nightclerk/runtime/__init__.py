"""Projects and their stored runs. Start reading at `runner.py`."""
