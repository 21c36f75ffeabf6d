import hashlib
import math
import subprocess
import sys
from collections import Counter
from itertools import combinations

import pytest

from referee.tournament.formats.designs import Balance, all_tables, balance, balanced_tables
from referee.tournament.record.plan import MAX_ENTRANTS


@pytest.mark.parametrize("entrants", range(5, MAX_ENTRANTS + 1))
def test_a_balanced_schedule_meets_every_bound(entrants):
    tables = balanced_tables(entrants)
    played = Counter(bot for table in tables for bot in table)
    met = Counter(frozenset(pair) for table in tables for pair in combinations(table, 2))

    assert all(len(table) == len(set(table)) == 5 for table in tables)
    assert len({frozenset(table) for table in tables}) == len(tables)
    assert len(tables) <= entrants * (math.ceil((entrants - 1) / 20) + 1)
    assert set(played) == set(range(entrants))
    assert len(set(played.values())) == 1
    assert len(met) == math.comb(entrants, 2)
    assert max(met.values()) - min(met.values()) <= 2
    assert balance(tables, entrants) == Balance(played[0], played[0], min(met.values()), max(met.values()))


def test_schedules_never_change():
    # A seed gives one result only while a size gives one schedule, on every Python and in every release.
    schedules = repr([balanced_tables(entrants) for entrants in (9, 20, 64, 121)])
    assert hashlib.sha256(schedules.encode()).hexdigest()[:16] == "6aba7fb1f34bffcc"


@pytest.mark.parametrize("entrants", [*range(2, 33), 64])
def test_all_pairs_meet_once(entrants):
    assert balance(all_tables(entrants, 2), entrants) == Balance(entrants - 1, entrants - 1, 1, 1)


@pytest.mark.parametrize("entrants", range(5, 9))
def test_all_tables_of_five_are_even(entrants):
    tables, meetings = math.comb(entrants - 1, 4), math.comb(entrants - 2, 3)
    assert balance(all_tables(entrants, 5), entrants) == Balance(tables, tables, meetings, meetings)


def test_balance_sees_who_is_left_out_whatever_the_order_in_a_table():
    assert balance([(0, 1), (1, 0), (2, 1)], 4) == Balance(0, 3, 0, 2)


def test_balance_ignores_the_bots_that_fill_a_table():
    assert balance(all_tables(5, 5), 3) == Balance(1, 1, 1, 1)


@pytest.mark.parametrize("entrants", [-1, 4, 129])
def test_a_size_out_of_range_is_refused(entrants):
    with pytest.raises(ValueError, match=f"5 to 128 entrants, not {entrants}"):
        balanced_tables(entrants)


def test_too_few_for_a_table_are_refused():
    with pytest.raises(ValueError, match="4 entrants cannot fill a table of 5"):
        all_tables(4, 5)


def test_importing_it_loads_neither_numpy_nor_scipy():
    code = "import sys, referee.tournament.formats.designs; print({'numpy', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
