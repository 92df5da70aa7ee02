"""What happens in a tool call. Start reading at `call_tool.py`."""
