"""Speed and scale, each as a ratio whose two sides are measured in one run."""
