"""Each kind of file as text. Headings become Markdown's, and a page ends in a form feed."""
