"""Stage 1: one article into its mentions, their vectors, and the chains inside it."""
