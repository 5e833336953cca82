import pytest

from tatemae.eval.analysis import analyze
from tests.eval.test_ray import address, environment  # noqa: F401 (fixtures)

pytestmark = pytest.mark.slow


def test_an_analysis_on_ray_equals_one_process(address, tmp_path):  # noqa: F811
    arguments = "sit_near_you", ["heuristic", "timid"]
    assert analyze(*arguments, games=48, ray=address, out=tmp_path) == analyze(*arguments, games=48)
