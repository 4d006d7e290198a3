from pathlib import Path

import nbformat
import pytest

from coreflab.errors import CoreflabError
from coreflab.parameters import (
    NOTEBOOKS,
    ArticleResolverParameters,
    BaselineParameters,
    GaeParameters,
    JointParameters,
    MentionPairParameters,
)
from coreflab.parameters.base import IN_NO_CELL
from coreflab.parameters.roles import Added

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_a_notebooks_parameters_cell_is_its_class(path):
    cells = [c for c in nbformat.read(path, as_version=4).cells if c.cell_type == "code"]
    (place,) = (n for n, cell in enumerate(cells) if "parameters" in cell.metadata.get("tags", ()))
    values = {}
    exec(cells[place].source, {}, values)
    parameters = NOTEBOOKS[path.stem]
    defaults = {name: field.default for name, field in parameters.model_fields.items()}
    assert values == {name: value for name, value in defaults.items() if name not in IN_NO_CELL}
    assert cells[place].source.startswith("# Parameters")
    assert f"{parameters.__name__}.from_notebook(globals())" in cells[place + 1].source
    assert "run.finish(" in cells[-1].source, "an error after `finish` would leave a counted run"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"learning_rate": "1e-3"}, {"learning_rate": 0.001}),
        ({"language": False}, {"language": "no"}),
        ({"epochs": 20.0, "seed": "3"}, {"epochs": 20, "seed": 3}),
        ({"corpus": 2024}, {"corpus": "2024"}),
        ({"encoder": "featureless"}, {"encoder": None}),
        ({"encoder": "None", "topics": None}, {"encoder": None, "topics": "none"}),
        ({"layers": " Last4 "}, {"layers": "last4"}),
    ],
)
def test_values_are_read_as_they_were_meant(given, expected):
    assert GaeParameters.checked(given) == GaeParameters(**expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"learning_rat": 1}, "no parameter 'learning_rat'. Did you mean 'learning_rate'"),
        ({"epochs": True}, "epochs=True: it is not a yes-or-no"),
        ({"epochs": 2.5}, "epochs=2.5"),
        ({"epochs": [1, 2]}, "under a study's `grid`"),
        ({"learning_rate": "nan"}, "finite"),
        ({"train_fraction": 85}, "less than or equal to 0.85"),
        ({"layers": "first", "seed": -1}, "(?s)seed=-1.*'last', 'last4' or 'sentence'"),
        ({"loss": "all_pairs", "negatives": "stored"}, "would have no effect"),
    ],
)
def test_bad_values_are_named(given, message):
    with pytest.raises(CoreflabError, match=message):
        GaeParameters.checked(given)


@pytest.mark.parametrize(("given", "expected"), [("null", []), (None, []), ("gvc", ["gvc"])])
def test_one_value_or_none_is_a_list(given, expected):
    assert ArticleResolverParameters.checked({"transfer": given}).transfer == expected


def test_a_mended_parameters_cell_forgets_the_mistake():
    history = ["import x", "# Parameters. Edit\nepoch = 3", "check()"]
    with pytest.raises(CoreflabError, match="Did you mean 'epochs'"):
        GaeParameters.from_notebook({"_ih": history, "epoch": 3})
    history += ["# Parameters. Edit\nepochs = 3", "check()"]
    assert GaeParameters.from_notebook({"_ih": history, "epoch": 3, "epochs": 3}).epochs == 3


def test_unused_parameters_are_not_logged():
    assert "encoder" not in BaselineParameters(model="closure", encoder="no/such").logged()
    logged = GaeParameters(encoder=None, layers="last4").logged()
    assert logged["encoder"] == "featureless" and "layers" not in logged


def test_a_profile_fills_in_only_what_is_unset():
    cpu, gpu = MentionPairParameters(), MentionPairParameters(profile="gpu", epochs=9)
    assert (cpu.context, cpu.epochs, cpu.patience) == ("span", 1, None)
    assert (gpu.context, gpu.epochs) == ("sentence", 9) and gpu.patience
    assert MentionPairParameters.checked(gpu.model_dump()) == gpu


def test_the_mention_pair_model_has_profiles_of_its_own_under_unseen():
    cpu, gpu = (MentionPairParameters(protocol="unseen", profile=p) for p in ("cpu", "gpu"))
    assert (cpu.context, cpu.neighbours, cpu.topics) == ("sentence", 5, "predicted")
    assert "MiniLM" in cpu.encoder and "large" in gpu.encoder and gpu.neighbours > 5
    assert MentionPairParameters.checked(cpu.model_dump()) == cpu
    assert not {"holdout", "kind", "negatives"} & cpu.model_dump().keys()
    assert not {"score_on", "neighbours"} & MentionPairParameters().model_dump().keys()


@pytest.mark.parametrize("protocol", ["masked", "unseen"])
@pytest.mark.parametrize("topics", ["none", "None", "gold"])
def test_the_mention_pair_model_keeps_the_topics_that_it_is_given(protocol, topics):
    checked = MentionPairParameters.checked({"protocol": protocol, "topics": topics})
    assert checked.topics == topics.lower()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"neighbours": 3}, "neighbours has no effect under protocol='masked'"),
        ({"test_corpus": "gum"}, "test_corpus has no effect under protocol='masked'"),
        ({"topics": "kmeans"}, "topics='kmeans' needs protocol='unseen'"),
        ({"protocol": "unseen", "holdout": "mentions"}, "holdout has no effect"),
    ],
)
def test_the_mention_pair_model_refuses_what_its_protocol_would_ignore(given, message):
    with pytest.raises(CoreflabError, match=message):
        MentionPairParameters.checked(given)


def test_a_parameter_that_is_added_later_keeps_the_stored_keys():
    class Later(GaeParameters):
        dropout: Added[float | None] = 0.5

    before = GaeParameters(encoder=None).logged()
    assert Later(encoder=None).logged() == Later(encoder=None, dropout=0.5).logged() == before
    for value in (0.1, None):
        assert Later(encoder=None, dropout=value).logged() == before | {"dropout": value}


def test_null_in_a_stored_study_or_run_means_the_default_of_an_added_parameter():
    unset = dict.fromkeys(("roles", "heads", "parser", "disjoint", "encoder_scale", "inputs"))
    assert JointParameters.checked(unset) == JointParameters()


def test_a_copy_that_lacks_a_later_parameter_refuses_a_value_for_it():
    history = ["# Parameters. Edit\nepochs = 3", "# Parameters\nepochs = 3\npatience = 9"]
    assert GaeParameters.from_notebook({"_ih": history, "epochs": 3, "patience": None}).epochs == 3
    with pytest.raises(CoreflabError, match="would ignore `patience`"):
        GaeParameters.from_notebook({"_ih": history, "epochs": 3, "patience": 9})
