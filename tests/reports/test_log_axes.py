import pytest
from pdfminer.high_level import extract_text

from coreflab.reports.notebook import plots


@pytest.mark.parametrize("losses", [[0.7, 0.3, 0.02], [500, 3, 0.001]])
def test_a_logarithmic_axis_shows_numbers_and_no_markup(losses, tmp_path):
    plots.loss_curve(losses).savefig(tmp_path / "loss.pdf")
    printed = extract_text(tmp_path / "loss.pdf")
    assert "10" in printed and "$" not in printed
