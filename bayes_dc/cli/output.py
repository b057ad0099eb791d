"""Delivering a result to a terminal, a spreadsheet or a program. Users' text stays text, and their files stay whole."""

import csv
import errno
import io
import json
import os
import re
import sys
import zlib
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from bayes_dc.display import View, csv_text, printable
from bayes_dc.errors import BayesDCError
from bayes_dc.files import KEPT, PLOT_MARK, Kind, check_replaceable, has_content, write_atomically

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# The last column of a table of offers. It holds the checksum of the text, and so shows whether anyone has filled it in.
UNEDITED, NO_CHECKSUM = "checksum", "as-written-00000000"


def _encoding(stream: TextIO | None) -> str:
    return getattr(stream, "encoding", None) or "utf-8"


def write(text: str, stream: TextIO | None) -> None:
    """Write and flush. If the reader has gone, as `head` does, the command goes on and still saves its file."""
    if stream is None:
        return
    try:
        stream.write(printable(text, _encoding(stream)))
        stream.flush()
    except OSError as error:
        # Otherwise Python tries the same text again as it exits.
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is how Windows says it
            raise


def say(*lines: object) -> None:
    """Print part of the result."""
    write("".join(f"{line}\n" for line in lines), sys.stdout)


def note(*lines: object) -> None:
    """Print a remark, away from output that a program may be reading."""
    write("".join(f"{line}\n" for line in lines), sys.stderr)


def show(view: View) -> None:
    """Print a result for a person."""
    say(view.text(_encoding(sys.stdout)))


def check_output(args: Namespace, kind: Kind | None, option: str = "output") -> None:
    """Refuse an option's file if it has no folder to go in, is an input, or is not an earlier one of this kind.

    A command calls this before any work.
    """
    if (output := getattr(args, option)) is None:
        return
    if not output.parent.is_dir():
        raise BayesDCError(f"The folder {output.parent} does not exist, so {output.name} cannot be written there.")
    if output.exists():
        for name, value in vars(args).items():
            if name != option and _names_file(value, output):
                raise BayesDCError(f"{output} is an input, and will not be overwritten. Name another output.")
    if kind:
        check_replaceable(output, kind, args.force)


def _names_file(value: object, file: Path) -> bool:
    """Whether an option's value names this file, alone, in a list or by a pattern."""
    from bayes_dc.data.tables.opening import expand

    if isinstance(value, list):
        return any(_names_file(item, file) for item in value)
    paths = expand(value) if isinstance(value, Path) else [value] if isinstance(value, str) else []
    return any(Path(path).is_file() and file.samefile(path) for path in paths)


def check_table_output(args: Namespace, header: str) -> None:
    """The same for a table, which replaces only a file whose columns are exactly those of an earlier run.

    `header` is a regular expression that matches each CSV header that the command can write.
    """
    check_output(args, None)
    at_risk = args.output and not args.force and has_content(args.output)
    if at_risk and not all(re.fullmatch(header, saved) for saved in _saved_headers(args.output)):
        raise BayesDCError(f"{args.output} is not a table that this command wrote, {KEPT}")
    if at_risk and _is_edited(args.output.read_text("utf-8")):
        raise BayesDCError(f"{args.output} has been edited since it was written, so it may hold your bets, {KEPT}")
    table_format(args)


def _with_checksum(text: str) -> str:
    return text.replace(NO_CHECKSUM, f"{NO_CHECKSUM[:-8]}{zlib.crc32(text.encode()):08x}")


def _is_edited(text: str) -> bool:
    """Whether a table has a checksum that is not its own."""
    has_checksum = re.search(f',"?{UNEDITED}\\b', text)
    return bool(has_checksum) and text != _with_checksum(re.sub(f"{NO_CHECKSUM[:-8]}[0-9a-f]{{8}}", NO_CHECKSUM, text))


def _saved_headers(path: Path) -> set[str]:
    """The header of a CSV file, or the same for each row of a JSON one. Any other file has a blank one."""
    try:
        text = path.read_text("utf-8-sig")
        rows = json.loads(text) if text.startswith("[") else [next(csv.reader(io.StringIO(text)), [])]
        return set(map(",".join, rows))
    except (ValueError, TypeError, csv.Error):
        return {""}


def table_format(args: Namespace) -> str:
    """One of table, csv and json, as --format and --output ask."""
    chosen = str(args.format or ("table" if args.output is None else args.output.suffix.lower().removeprefix(".")))
    if args.output is not None and chosen not in ("csv", "json"):
        raise BayesDCError(f"End {args.output} in .csv or .json, or choose one of the two with --format.")
    return chosen


def table_text(args: Namespace, table: "pd.DataFrame") -> str:
    """CSV in which no text can be taken for a formula, or a JSON list of rows, which is ASCII."""
    if table_format(args) == "json":
        styles = {"kick_off": "%Y-%m-%dT%H:%M"}
        dates = {
            name: table[name].dt.strftime(styles.get(name, "%Y-%m-%d")) for name in table.select_dtypes("datetime")
        }
        return f"{table.assign(**dates).to_json(orient='records', double_precision=15)}\n"
    return csv_text(table)


def emit(args: Namespace, table: "pd.DataFrame", view: View, may_be_filled_in: bool = False) -> None:
    """Deliver a result: its view for a person, or its tidy table with the view's notes as remarks."""
    if table_format(args) == "table":
        show(view)
        return
    if may_be_filled_in and args.output:
        table = table.assign(**{UNEDITED: NO_CHECKSUM})
    text = table_text(args, table)
    if args.output is None:
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8")  # a program needs every name whole, as in a file
        write(text, sys.stdout)
    else:
        write_atomically(args.output, _with_checksum(text).encode())
        note(f"Wrote {len(table):,} rows to {args.output}.")
    note(*view.notes)


def check_plot(args: Namespace) -> None:
    """Refuse a --plot that cannot be written."""
    if args.plot and args.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BayesDCError("--plot takes a .png, .svg or .pdf file.")
    check_output(args, "plot", "plot")


def write_plot(path: Path, figure: "Figure") -> None:
    drawn = io.BytesIO()
    figure.savefig(drawn, format=path.suffix.lower().removeprefix("."), metadata={"Creator": PLOT_MARK})
    write_atomically(path, drawn.getbuffer())
    note(f"Drew {path}.")
