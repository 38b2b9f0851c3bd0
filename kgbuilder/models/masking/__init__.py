"""Finding personal data, and standing placeholders in for it."""
