"""Files and LangChain documents to text, and text to sentences and chunks."""
