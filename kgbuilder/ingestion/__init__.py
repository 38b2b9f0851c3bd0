"""Whole runs: documents are extracted in parallel, then linked and written by one writer."""
