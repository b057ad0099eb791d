"""Real leagues draw more often than tau's four scores show."""

import numpy as np
import pandas as pd

import bayes_dc as dc


def test_the_draw_is_given_as_often_as_it_happens(real):
    clubs = pd.read_csv(real / "data" / "clubs_1993_2025.csv.gz", parse_dates=["date"])
    matches = clubs[clubs["date"].between("2009-07-01", "2022-06-30") & clubs["competition"].isin(["E1", "I1", "SP2"])]
    model = dc.Model(game_state=False)  # which is quicker, and has the same 1X2
    backtest = dc.backtest(matches, model, start="2012-07-01", every="YS", by="competition", progress=False)
    record = backtest.predictions
    missed = (record["home_goals"] == record["away_goals"]).astype(float) - record["p_draw"]
    assert len(missed) > 13_000
    assert np.abs(missed.mean()) < 2 * missed.sem()
