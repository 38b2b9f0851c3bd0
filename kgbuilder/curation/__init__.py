"""Inspecting the graph's entities and facts, and correcting them."""
