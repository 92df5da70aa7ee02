"""The run that is executing: its context, its journal, and the tasks that LangGraph starts in it."""
