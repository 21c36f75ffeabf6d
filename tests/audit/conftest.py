import pytest

from tests.audit.events import play_tournament

FIELD = {"bo": "sparer", "ana": "signaller", "cy": "leader-attacker", "di": "greedy", "ed": "hoarder"}


@pytest.fixture(scope="session")
def colluding_results(tmp_path_factory):
    """Return the folder of a tournament of 20 games, in which bo helps ana. Do not change it."""
    return play_tournament(tmp_path_factory.mktemp("audit"), FIELD, deals=4)
