"""Tools and the pipeline behind each call. Start reading at `pipeline.py`."""
