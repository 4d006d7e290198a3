"""A person in the loop: links to check, and the decisions that come back."""
