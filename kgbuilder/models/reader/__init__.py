"""One small network that tags entities, scores relations and routes, in a single pass over the text."""
