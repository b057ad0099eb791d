"""An option that is on or off refuses a word, which Python would take for true."""

import pytest

import bayes_dc as dc


@pytest.mark.parametrize(
    "call",
    [
        lambda fit: dc.Model(team_home_advantage="no"),
        lambda fit: dc.read_matches(dc.example_league().matches, extra_time="no"),
        lambda fit: fit.predict("Corvane", "Saltmere").to_qualify(extra_time="no"),
        lambda fit: fit.predict("Corvane", "Saltmere").to_qualify(away_goals="no"),
        lambda fit: dc.simulate(fit, "premier-league", n=100, progress=False).importance(all_teams="no"),
    ],
)
def test_a_word_is_not_a_switch(league_fit, call):
    with pytest.raises(dc.BayesDCError, match="must be True or False; got 'no'"):
        call(league_fit)


def test_a_word_does_not_force_a_file_to_be_replaced(league_fit, tmp_path):
    path = tmp_path / "notes.nc"
    path.write_text("Mine")
    with pytest.raises(dc.BayesDCError, match="force must be True or False"):
        league_fit.save(path, force="no")
    assert path.read_text() == "Mine"
