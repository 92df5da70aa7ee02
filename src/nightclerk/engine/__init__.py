"""Projects and their runs. `stretch.py` is the one place that advances a run."""
