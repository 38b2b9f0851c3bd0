"""Teaching the local extractor from records."""
