"""One small LangGraph graph for each command."""
