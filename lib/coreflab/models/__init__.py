"""The models. They see features and training pairs, and know nothing of tracking."""
