"""The joint event and entity model of Barhom et al. 2019, as Poumay and Ittoo 2021 vary it."""

from coreflab.models.joint.inference import pair_scores, resolve
from coreflab.models.joint.inputs import joint_inputs
from coreflab.models.joint.network import JointModel
from coreflab.models.joint.starts import resolver_chains
from coreflab.models.joint.state import History
from coreflab.models.joint.training import Schedule, train_joint

__all__ = [
    "History",
    "JointModel",
    "Schedule",
    "joint_inputs",
    "pair_scores",
    "resolve",
    "resolver_chains",
    "train_joint",
]
