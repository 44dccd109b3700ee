"""Saves a table in formats that ppds does not write, and starts a PostgreSQL server."""

import contextlib
import datetime
import os
import shutil
import socket
import subprocess
import tempfile
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
import xlwt

PASSWORD = "s3cret-word"


def as_xls(path, rows):
    book = xlwt.Workbook()
    sheet, day = book.add_sheet("rows"), xlwt.easyxf(num_format_str="YYYY-MM-DD")
    for line, row in enumerate(rows):
        for place, value in enumerate(row):
            if value is not None:
                style = day if isinstance(value, datetime.date) else xlwt.Style.default_style
                sheet.write(line, place, value, style)
    book.save(path)


def _ods_cell(value):
    if value is None:
        return "<table:table-cell/>"
    if isinstance(value, bytes):  # Markup, as it is.
        return value.decode()
    typed = 'office:value-type="string"'
    if isinstance(value, datetime.date):
        typed = f'office:value-type="date" office:date-value="{value}"'
    elif not isinstance(value, str):
        typed = f'office:value-type="float" office:value="{value}"'
    return f"<table:table-cell {typed}><text:p>{escape(str(value))}</text:p></table:table-cell>"


def as_ods(path, rows, repeats=1):
    start = f'<table:table-row table:number-rows-repeated="{repeats}">'
    body = "".join(f"{start}{''.join(map(_ods_cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    sheet = f'<table:table table:name="rows">{body}</table:table>'
    sheet = f"<office:spreadsheet>{sheet}</office:spreadsheet>"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body>{sheet}</office:body>"
            "</office:document-content>",
        )


@contextlib.contextmanager
def postgres():
    """The URL of a new server on this machine. PostgreSQL refuses to run as root."""
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    if not (control := shutil.which("pg_ctl", path=os.pathsep.join(folders))):
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as home, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(home, "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, user)

        def run(*words):
            line = [control, "--silent", "--pgdata", "data", *words]
            subprocess.run(line, cwd=home, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-o", "-U holder -A scram-sha-256 -E UTF8 --no-locale -N --pwfile password")
        run("start", "--log", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield f"postgresql+psycopg://holder:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("stop", "--mode", "immediate")
