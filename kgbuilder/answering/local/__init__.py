"""Questions with no chat model: spans and sentences of the sources, and the entailment model's verdicts."""
