"""Chat models, and the one gateway to them."""
