"""The folder that a run leaves."""

from pathlib import Path

from svmlab.report.csvfile import write_table
from svmlab.report.markdown import PAGE_FILE, page
from svmlab.report.record import RECORD_FILE, Record


def write_record(record: Record, folder: Path) -> None:
    """Fill an empty folder with the tables, README.md, the figures and run.json."""
    write_tables_and_page(record, folder)
    for picture in record.pictures:
        (folder / picture.file_name).write_bytes(picture.png)
    (folder / RECORD_FILE).write_text(record.to_json(), encoding="utf-8", newline="\n")


def write_tables_and_page(record: Record, folder: Path) -> None:
    for table in record.tables:
        write_table(table, folder)
    (folder / PAGE_FILE).write_text(page(record), encoding="utf-8", newline="\n")
