"""Stage 3: each story's events and entity chains, linked across its articles."""
