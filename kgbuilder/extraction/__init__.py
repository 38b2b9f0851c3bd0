"""Text to record, one document at a time, with no database."""
