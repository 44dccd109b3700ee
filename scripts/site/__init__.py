"""What `make site` needs beyond MkDocs: its hooks, and the notebooks' runner."""
