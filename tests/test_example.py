import tomllib
from pathlib import Path

import pandas as pd
import pytest

import bayes_dc as dc

DATA = Path(__file__).parent.parent / "data"


def test_the_file_is_what_its_settings_generate():
    generated = dc.example_league(**tomllib.loads((DATA / "example_league.toml").read_text())).matches
    pd.testing.assert_frame_equal(dc.read_matches(DATA / "example_league.csv"), generated, check_like=True, atol=1e-4)


@pytest.mark.parametrize("teams", [2, 7, 20])
def test_a_season_is_a_double_round_robin(teams):
    matches = dc.example_league(teams, seasons=1).matches
    assert len(matches.drop_duplicates(["home_team", "away_team"])) == len(matches) == teams * (teams - 1)
    assert not matches.melt("date", ["home_team", "away_team"]).duplicated(["date", "value"]).any()


def test_default_bands_hold_the_true_ratings():
    held = []
    for seed in range(30):
        league = dc.example_league(seed=seed)
        both = league.ratings.merge(
            dc.fit(league.matches, method="laplace", chains=1).ratings(), on="team", suffixes=("", "_fit")
        )
        held += [
            both[name].between(both[f"{name}_lower"], both[f"{name}_upper"]).mean() for name in ("attack", "defence")
        ]
    assert 0.85 <= sum(held) / len(held) <= 0.97
