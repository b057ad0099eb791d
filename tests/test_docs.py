"""The manual's examples run and print what it shows, and its figures, paths and links are right."""

import ast
import inspect
import re
import shlex
from operator import attrgetter
from pathlib import Path

import pytest

import bayes_dc as dc
from bayes_dc.cli import _parser
from bayes_dc.model import dixon_coles

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def section(page, heading):
    return (ROOT / page).read_text("utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]


def examples(page):
    """Each plain block of Python, and the block of text that follows it at once, which is what it prints."""
    return re.findall(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", page.read_text("utf-8"), re.S | re.M)


def table_rows(text):
    """The cells of each row of the first table, without its header."""
    table = re.search(r"(^\|.*\n)+", text, re.M)[0]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_python_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code, shown in examples(page):
        exec(compile(code, page.name, "exec"), names)
        printed = capsys.readouterr().out
        if shown:
            assert printed == shown
        for comment in re.findall(r"^print\(.*\)  # ([A-Z\[].*)", code, re.M):
            assert comment in " ".join(printed.split())
    assert "dc" in names


def test_the_readme_s_first_table_is_what_its_example_gives():
    *steps, last = ast.parse(examples(PAGES[0])[0][0]).body
    names = {}
    exec(ast.unparse(steps), names)
    prices = eval(ast.unparse(last), names)
    rows = table_rows(PAGES[0].read_text("utf-8"))
    assert [row[:2] for row in rows] == prices[["market", "selection"]].to_numpy().tolist()
    for row, price in zip(rows, prices.itertuples(), strict=True):
        # NUTS takes other last digits, and so other draws, on another processor.
        assert float(row[3]) == pytest.approx(price.probability, abs=0.005)
        assert [float(row[4]), float(row[5])] == pytest.approx([price.lower, price.upper], abs=0.015)
        assert float(row[6]) == pytest.approx(price.fair_odds, rel=0.02)


def test_the_readme_s_figures_are_those_of_the_accuracy_and_speed_pages():
    claims = section("README.md", "How good is it?") + section("README.md", "What it cannot do")
    for figure, page in [(r"[+-]?\d+\.\d%", "accuracy.md"), (r"\d+(?:\.\d+)? m?s\b", "speed.md")]:
        quoted = set(re.findall(figure, claims))
        assert len(quoted) >= 3
        assert quoted <= set(re.findall(figure, (ROOT / "docs" / page).read_text("utf-8")))

    # These stand in one table, so their order can be checked too.
    five = {row[0]: row for row in table_rows(section("docs/accuracy.md", "Five leagues"))}
    models = ["Goals", "Goals and shots", "Goals, shots and xG", "Goals, shots and earlier odds"]
    gaps = [five[model][column].split()[0] for column in (3, 5) for model in models]
    assert re.findall(r"\d+\.\d%", claims)[:8] == gaps


def test_the_map_of_the_equations_names_lines_of_the_model():
    rows = table_rows(section("docs/model.md", "From the equations to the code"))
    assert len(rows) >= 8
    for _, function, start in rows:
        lines = inspect.getsource(attrgetter(function.strip("`"))(dixon_coles)).splitlines()
        assert any(line.strip().startswith(start.strip("`")) for line in lines), start


@every_page
def test_the_paths_and_names_that_it_gives_exist(page):
    text = page.read_text("utf-8")
    folders = "|".join(path.name for path in (ROOT / "bayes_dc").iterdir() if path.is_dir() and path.name != "data")
    in_repository = rf"(?:bayes_dc|tests|benchmarks|notebooks|docs|\.ci|{folders})/[\w/.-]*|[\w/]+\.pyi?"
    for path in re.findall(rf"`({in_repository})`", text):
        assert any(any((ROOT / top).glob(f"**/{path}")) for top in ("bayes_dc", "tests")) or (ROOT / path).exists(), (
            path
        )
    for module in re.findall(r"\bbenchmarks\.(\w+)", text):
        assert (ROOT / "benchmarks" / f"{module}.py").exists(), module
    for name in re.findall(r"\bdc\.((?:plots\.|diagnostics\.)?\w+)", text):
        assert attrgetter(name)(dc) is not None


@every_page
def test_commands_parse(page):
    for line in re.findall(r"^(?:uv run )?bayes-dc ((?:.*\\\n)*.*)", page.read_text("utf-8"), re.M):
        assert _parser().parse_args(shlex.split(line.replace("\\\n", " "), comments=True)).run


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("notebooks/*.ipynb"))], ids=attrgetter("name")
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
