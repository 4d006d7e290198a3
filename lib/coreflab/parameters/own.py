"""Parameters of a user's own model: the protocol's, and whatever else the notebook's cell sets."""

from typing import ClassVar

from coreflab.parameters.masked import MaskedParameters
from coreflab.parameters.unseen import UnseenParameters


class MaskedModelParameters(MaskedParameters):
    notebook = "The notebook"
    constants: ClassVar = {"protocol": "masked"}
    is_users_own = True

    model: str


class UnseenModelParameters(UnseenParameters):
    notebook = "The notebook"
    constants: ClassVar = {"protocol": "unseen"}
    is_users_own = True

    model: str
