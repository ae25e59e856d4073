import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of public instances, maps and traces."""
    folder = os.environ.get("CORESET_GYM_DATA")
    if not folder:
        pytest.skip("CORESET_GYM_DATA does not name a folder with the public data sets")
    return Path(folder).resolve()
