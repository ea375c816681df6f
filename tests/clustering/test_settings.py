import json

import pytest

from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.errors import UserError


@pytest.mark.parametrize(
    "options", [{"method": "k-means"}, *({"threshold": t} for t in (0, 1, float("nan"), "0.2"))]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(UserError, match=next(iter(options))):
        ClusterSettings(**options)


def test_settings_survive_json_with_their_threshold_spelt_out():
    settings = ClusterSettings("hybrid", 0.2)
    assert ClusterSettings.from_dict(json.loads(json.dumps(settings.to_dict()))) == settings
    assert ClusterSettings("vsm").to_dict()["threshold"] == ClusterSettings("vsm").effective_threshold
