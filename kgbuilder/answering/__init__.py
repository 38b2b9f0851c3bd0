"""Questions: evidence is retrieved, a model writes from it, and code checks the citations."""
