"""Write tables and plots as CSV, Markdown, LaTeX and HTML."""
