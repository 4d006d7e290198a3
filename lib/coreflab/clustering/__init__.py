"""Documents into topics, and pair scores into chains."""
