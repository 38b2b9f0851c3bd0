"""The extractor that needs no key."""
