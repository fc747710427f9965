"""Result files that the first release saved."""

import json
from pathlib import Path

import numpy as np
import pytest

import ludyn

RESULT_PATHS = sorted((Path(__file__).parents[1] / "data/format-1").glob("*.npz"))


@pytest.mark.parametrize("path", RESULT_PATHS, ids=lambda path: path.stem)
def test_format_1_result_opens_with_every_array_and_key(path):
    result = ludyn.load(path)
    with np.load(path) as stored:
        assert set(json.loads(str(stored["report"]))) <= set(result.report)
        assert str(result) == str(stored["summary"]).rstrip()
        for name, array in stored.items():
            if array.dtype.kind != "U":
                np.testing.assert_array_equal(result.arrays[name], array, err_msg=name)
    assert len(result.to_pandas()) > 0
    assert all(axes.has_data() or axes.texts for axes in np.ravel(result.plot()))


def test_fixtures_exist():
    assert {"flow", "sweep", "survey"} <= {path.stem for path in RESULT_PATHS}
