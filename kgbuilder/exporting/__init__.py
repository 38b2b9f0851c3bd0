"""The graph in other forms: records, GraphML, CSV, and a page to look at."""
