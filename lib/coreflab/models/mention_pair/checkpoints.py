"""Where release 0.1.0 had the checkpoints, which now serve the joint model too."""

from coreflab.moved import moved_names

__getattr__ = moved_names(
    __name__,
    **dict.fromkeys(("Checkpoint", "Groups", "FORMAT_VERSION"), "coreflab.models.checkpoints"),
)
