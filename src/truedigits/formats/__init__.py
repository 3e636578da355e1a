"""Text and tables to LaTeX, Markdown and HTML. Only `figures` loads numpy."""
