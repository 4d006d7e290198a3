"""The model that scores whether two chains of one story corefer, and its training."""
