"""Finding chunks. Nothing here calls a chat model."""
