"""The score stage: its jobs, the processes that run them, and what their outcomes give."""
