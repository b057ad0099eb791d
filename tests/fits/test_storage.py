import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import arviz as az
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayes_dc as dc
from bayes_dc.fits import storage


@pytest.fixture(scope="module")
def original(quick_fit, tmp_path_factory):
    return quick_fit.save(tmp_path_factory.mktemp("saved") / "fit.nc")


@pytest.fixture
def saved(original, tmp_path):
    return Path(shutil.copy(original, tmp_path))


@pytest.mark.filterwarnings("ignore:This fit cannot be trusted")
def test_a_fit_comes_back_whole(eight, tmp_path):
    covariates = eight.ratings[["team"]].assign(region=["North", "South"] * 4, value=np.arange(8.0))
    model = dc.Model(evidence=("goals", "odds"), team_covariates=("region", "value"), match_covariates="true_rate")
    fit = dc.fit(eight.matches, model, as_of="2025-10-01", odds=eight.odds(), covariates=covariates, draws=50)
    loaded = dc.load(fit.save(tmp_path / "fit.nc"))
    assert (loaded.model, loaded.as_of, loaded.convergence) == (fit.model, fit.as_of, fit.convergence)
    assert loaded.idata.identical(fit.idata)
    for name in ("matches", "fixtures", "unrated", "covariates"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(fit, name))
    pd.testing.assert_frame_equal(loaded.predict().prices(), fit.predict().prices(), check_exact=True)
    assert dc.load(loaded.save(tmp_path / "fit.nc")).describe() == fit.describe()


def test_awkward_names_survive_and_arviz_opens_the_file(cases, tmp_path):
    fit = dc.fit(cases / "names_awkward.csv", method="laplace", draws=5)
    path = fit.save(tmp_path / "Łęgowo.nc")
    names = {"Łęgowo Śląskie", "Hythe & Holm <B>", "NA", "0907", "Vale, East/West"}
    assert set(dc.load(path).teams) == set(dc.load(path).matches.home_team) == names
    assert set(az.from_netcdf(path).posterior.team.to_numpy()) == names


def test_xarray_shows_the_tables_under_their_real_names(quick_fit, saved):
    shown = xr.load_datatree(saved)["matches"].to_dataset().to_dataframe()
    for name in ("date", "home_team", "home_goals", "neutral", "home_xg"):
        assert shown[name].tolist() == quick_fit.matches[name].tolist()


def test_a_file_that_arviz_has_open_is_sound(quick_fit, saved):
    with az.from_netcdf(saved) as tree:
        assert dc.load(saved).teams == tree.posterior.team.to_numpy().tolist() == quick_fit.teams


@pytest.mark.parametrize("rows", [0, 1, 5])
def test_any_table_comes_back_as_it_was(rows, tmp_path):
    table = pd.DataFrame(
        {
            "text": pd.array(["", None, "<NA>", "<NA>x", "Łęgowo"], "str"),
            "long": pd.array(["x" * 500, None, "", "é", "NA"], "str"),
            "a/b": pd.array([1, None, 3, 4, 5], "Int64"),
            "row": pd.array([True, None, False, True, True], "boolean"),
            "text_letter": [True, False, True, False, True],
            "when": pd.to_datetime(["1872-11-30", None, "2026-01-01", "2026-01-02", "2026-01-03"]),
            "kind": pd.Categorical(["a", "b", None, "a", "b"]),
            "number": [np.inf, np.nan, 0.1, -1, 2**60],
        }
    )[:rows]
    path = storage.write(tmp_path / "table.nc", "backtest", {}, {"table": table}, {})
    pd.testing.assert_frame_equal(storage.read(path, "backtest")[1]["table"], table, check_categorical=False)
    assert len(xr.load_datatree(path)["table"].data_vars) == table.shape[1]


def test_a_saved_fit_does_not_depend_on_the_constants_of_a_later_release(quick_fit, saved, monkeypatch):
    expected = quick_fit.diagnose().table()
    monkeypatch.setattr("bayes_dc.model.decay.LONG_MEMORY_FACTOR", 2)
    loaded = dc.load(saved)
    assert loaded.weights.tolist() == quick_fit.weights.tolist()
    pd.testing.assert_frame_equal(loaded.diagnose().table(), expected)


def test_a_users_file_is_replaced_only_by_force(quick_fit, tmp_path):
    path = tmp_path / "results.csv"
    path.write_text("date,home_team\n")
    with pytest.raises(dc.BayesDCError, match="force"):
        quick_fit.save(path)
    assert path.read_text() == "date,home_team\n"
    assert dc.load(quick_fit.save(path, force=True)).teams == quick_fit.teams


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:100_000] + b"?" + data[100_001:]],
)
def test_a_damaged_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(dc.BayesDCError, match="damaged"):
        dc.load(saved)


def test_a_newer_file_is_refused(saved):
    with h5py.File(saved, "r+") as file:
        file.attrs["bayes_dc_format_version"] = 99
    with pytest.raises(dc.BayesDCError, match="format 99 by a newer"):
        dc.load(saved)


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left on device"), dc.BayesDCError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_save_leaves_the_old_file(saved, quick_fit, monkeypatch, failure, raised):
    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        quick_fit.at_mode().save(saved)
    assert dc.load(saved).method == "laplace"
    assert list(saved.parent.iterdir()) == [saved]


def test_pricing_a_saved_fit_imports_nothing_heavy_and_the_checks_no_arviz(saved):
    script = (
        "import sys, bayes_dc; bayes_dc.load(sys.argv[1]).predict().prices('all'); print(*sys.modules);"
        "import bayes_dc.diagnostics; print(*sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script, saved], capture_output=True, text=True, check=True).stdout
    to_price, to_check = (set(line.split()) for line in printed.splitlines())
    assert not {"pymc", "pytensor", "numba", "arviz", "xarray", "scipy"} & to_price
    assert not {"arviz_stats", "xarray"} & to_check


def test_shifts_that_add_up_past_the_limit_on_one_still_load(quick_fit, tmp_path):
    twice = quick_fit.adjust(attack={quick_fit.teams[0]: dc.Normal(1.5, 1.5)}).adjust(
        attack={quick_fit.teams[0]: dc.Normal(1.5, 1.5)}
    )
    assert dc.load(twice.save(tmp_path / "fit.nc")).adjustments == twice.adjustments
