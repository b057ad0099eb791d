"""Delivering a result to a terminal, a spreadsheet or a program, without writing over a user's own file."""

import errno
import io
import json
import os
import re
import sys
import zlib
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from bayes_dc.display import View, csv_text, printable
from bayes_dc.errors import BayesDCError
from bayes_dc.files import KEPT, PLOT_MARK, check_replaceable, has_content, write_atomically

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# A table of offers is filled in by hand. Its last column holds the CRC-32 of its text, which shows any edit.
CHECKSUM, NO_CHECKSUM = re.compile("as-written-[0-9a-f]{8}"), "as-written-00000000"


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
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python would try the text again as it exits
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is how Windows says it
            raise


def say(*lines: object) -> None:
    """Print part of the result."""
    for line in lines:
        write(f"{line}\n", sys.stdout)


def note(*lines: object) -> None:
    """Print a remark, away from output that a program may be reading."""
    for line in lines:
        write(f"{line}\n", sys.stderr)


def show(view: View) -> None:
    """Print a result for a person."""
    say(view.text(_encoding(sys.stdout)))


def check_outputs(args: Namespace) -> None:
    """Before any work, refuse an output that has no folder, is an input, or would replace a file of another kind."""
    for option, kind in {"output": args.saves, "report": "report", "plot": "plot"}.items():
        if not (path := getattr(args, option, None)):
            continue
        if not path.parent.is_dir():
            raise BayesDCError(f"The folder {path.parent} does not exist, so {path.name} cannot be written there.")
        others = [value for name, value in vars(args).items() if name not in (option, "saves")]
        if path.exists() and _names_file(others, path):
            raise BayesDCError(f"{path} is an input, and will not be overwritten. Name another output.")
        if kind == "plot" and path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise BayesDCError("--plot takes a .png, .svg or .pdf file.")
        if kind:
            check_replaceable(path, kind, args.force)


def _names_file(value: object, file: Path) -> bool:
    """Whether an option's value names this file, alone, in a list or by a pattern."""
    from bayes_dc.data.tables.opening import expand

    if isinstance(value, list):
        return any(_names_file(item, file) for item in value)
    with suppress(BayesDCError, OSError, ValueError):  # most values are not the name of a file
        return isinstance(value, str | Path) and any(map(file.samefile, expand(value)))
    return False


def _would_replace(args: Namespace) -> bool:
    return args.output and not args.force and has_content(args.output)


def check_table(args: Namespace, header: str) -> None:
    """Let a table replace only one whose columns match `header`, a regular expression for the command's CSV header."""
    if _would_replace(args):
        text = args.output.read_text("utf-8-sig", "replace")
        try:
            headers = set(map(",".join, json.loads(text)))
        except (ValueError, TypeError):
            headers = {text.partition("\n")[0]}
        if not all(re.fullmatch(header, saved) for saved in headers):
            raise BayesDCError(f"{args.output} is not a table that this command wrote, {KEPT}")
        if text != _with_checksum(text):
            raise BayesDCError(f"{args.output} has been edited since it was written, so it may hold your bets, {KEPT}")
    table_format(args)


def _with_checksum(text: str) -> str:
    """The text with the right value in its column of checksums, if it has one."""
    checksum = zlib.crc32(CHECKSUM.sub(NO_CHECKSUM, text).encode())
    return CHECKSUM.sub(f"as-written-{checksum:08x}", text)


def table_format(args: Namespace) -> str:
    """One of table, csv and json, as --format and --output ask."""
    if args.output is None:
        return args.format or "table"
    chosen = args.format or args.output.suffix.lower().removeprefix(".")
    if chosen not in ("csv", "json"):
        raise BayesDCError(f"End {args.output} in .csv or .json, or choose one of the two with --format.")
    return chosen


def table_text(args: Namespace, table: "pd.DataFrame") -> str:
    """CSV in which no text can be taken for a formula, or a JSON list of rows, which is ASCII."""
    if table_format(args) == "csv":
        return csv_text(table)
    dates = {
        name: values.dt.strftime("%Y-%m-%dT%H:%M" if name == "kick_off" else "%Y-%m-%d")
        for name, values in table.select_dtypes("datetime").items()
    }
    return table.assign(**dates).to_json(orient="records", double_precision=15) + "\n"


def emit(args: Namespace, table: "pd.DataFrame", view: View, with_checksum: bool = False) -> None:
    """Deliver a result: its view for a person, or its tidy table with the view's notes as remarks."""
    if table_format(args) == "table":
        show(view)
        return
    if args.output:
        text = table_text(args, table.assign(checksum=NO_CHECKSUM) if with_checksum else table)
        write_atomically(args.output, _with_checksum(text).encode())
        note(f"Wrote {len(table):,} rows to {args.output}.")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8")  # a program needs every name whole, as in a file
        write(table_text(args, table), sys.stdout)
    note(*view.notes)


def write_for_editing(args: Namespace, text: str) -> None:
    """Write a file that the user is meant to edit. So it replaces only an identical one."""
    if _would_replace(args) and args.output.read_bytes() != text.encode():
        raise BayesDCError(f"{args.output} may hold your own changes, {KEPT}")
    write_atomically(args.output, text.encode())
    note(f"Wrote {args.output}.")


def write_plot(path: Path, figure: "Figure") -> None:
    """Save a figure, marked as ours so that a later one may replace it."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format=path.suffix[1:], metadata={"Creator": PLOT_MARK})
    write_atomically(path, drawn.getbuffer())
    note(f"Drew {path}.")
