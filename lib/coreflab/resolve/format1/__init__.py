"""What opens and applies weights of format 1, which score pairs of single mentions.

The format fixes the features too, since weights mean nothing beside others. So nothing here may
change a number.
"""

from coreflab.resolve.format1.model import Format1Resolver

__all__ = ["Format1Resolver"]
