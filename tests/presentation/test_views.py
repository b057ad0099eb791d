"""A result has one view, which text, Jupyter and the report all render."""

import html
import re

import pandas as pd
import pytest
from rich.cells import cell_len

import bayes_dc as dc
from bayes_dc.cli import main
from bayes_dc.display import Cell, CellTable, View, plain_table


def cells_in(page):
    return {html.unescape(text).strip() for text in re.findall(r">([^<]+)<", page)}


@pytest.mark.parametrize("name", ["fit", "forecast", "simulation", "timeline", "cup", "comparison", "backtest"])
def test_text_and_html_hold_the_same_cells(awkward, name):
    result = getattr(awkward, name)
    view, text, page = result._view().head(24), repr(result), cells_in(result._repr_html_())
    cells = [cell for table in view.tables for row in table.rows for cell in row]
    said = {*view.notes, *(cell.text for cell in cells), *(cell.detail for cell in cells)} - {""}
    assert len(said) > 5
    assert said <= page
    assert [each for each in said if each not in text] == []


def test_the_command_prints_what_python_prints(awkward, tmp_path, capsys):
    assert main(["simulate", str(awkward.fit.save(tmp_path / "fit.nc")), "league", "-n", "5000"]) == 0
    assert capsys.readouterr().out == f"{awkward.simulation!r}\n"


def test_a_card_page_has_the_cells_of_jupyter(usual, league, tmp_path):
    odds = pd.concat([league.odds(), league.odds(home_bias=0.1, seed=2).assign(bookmaker="Soft")], ignore_index=True)
    card = dc.card(league.matches, usual.fit.fixtures[:10], odds, reference="Invented Bookmaker")
    best = card.offers().iloc[0]
    shown = {f"{best.home_team} v {best.away_team}", f"{best.offered_odds:.2f}", f"{best.edge:+.1%}"}
    assert shown <= cells_in(card._repr_html_()) & cells_in(dc.card_report(card, tmp_path / "card.html").read_text())


def test_text_lines_up_wide_characters_and_shows_control_characters():
    columns = {"Team": ["上海海港", "A\x1b[2Jb", "C"], "Blank": ["", "", ""], "Goals": ["1", "20", Cell("3", "2 to 4")]}
    _, header, rule, *rows = View("Title", tables=[CellTable.of("", "", columns)]).text().splitlines()
    assert header.split() == ["Team", "Goals"]
    assert rows[1].startswith(r"A\x1b[2Jb")
    assert len({cell_len(row.removesuffix(" (2 to 4)")) for row in rows}) == 1
    assert cell_len(rows[2]) == len(rule)


def test_a_long_table_says_that_it_is_cut():
    view = View("Title", tables=[plain_table(pd.DataFrame({"n": range(1000)}))]).head(3)
    assert "first 3 of 1,000 rows" in view.text()
    assert "first 3 of 1,000 rows" in view.html()


def test_an_event_named_like_one_of_our_columns_displaces_nothing(usual):
    simulation = dc.simulate(usual.fit, "league", n=50, events={"points": "1..2", "team": "3"})
    header = repr(simulation).splitlines()[1]
    assert (header.count("Team"), header.count("Points")) == (2, 2)
