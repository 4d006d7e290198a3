"""What notebooks show of one corpus or one run, from the objects in their kernel."""
