"""Which of the documents' entities are the same real thing."""
