"""Every call to a model, local or chat."""
