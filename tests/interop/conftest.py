from pathlib import Path

import pytest
from command import Vernier


@pytest.fixture(scope="session")
def vernier(programs: Path, address: str, tmp_path_factory: pytest.TempPathFactory) -> Vernier:
    return Vernier(programs / "vernier", address, tmp_path_factory.mktemp("queries"))
