"""Tables and plots → CSV, Markdown, LaTeX and HTML."""
