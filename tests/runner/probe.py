"""A study that the tests add to svmlab. It logs what it does, and fails or waits on request.

The log and the switches are files in the folder PROBE_FOLDER, so that they are no part of a config.
"""

import hashlib
import os
import time
from pathlib import Path

from pydantic import field_validator

from svmlab.data.source import Source
from svmlab.studies.common.protocol import StudySettings
from svmlab.tables import Result, Table


def switch(name):
    return Path(os.environ["PROBE_FOLDER"], name)


def log(event, value=""):
    switch(f"log {time.time_ns()} {event} {os.getpid()} {value}_").touch()


class Number:
    def __init__(self, value):
        self.value = value

    def __setstate__(self, state):
        log("received")
        vars(self).update(state)


class NumberFile(Source):
    path: Path
    random_state: int = 0

    @field_validator("path")
    @classmethod
    def _resolve(cls, path, info):
        return info.context["base"] / path

    def checksums(self):
        return {self.path.name: hashlib.sha256(self.path.read_bytes()).hexdigest()}

    def load(self):
        log("loaded")
        return Number(int(self.path.read_text(encoding="utf-8")))


class Parameters(StudySettings):
    x: int = 1
    cells: tuple[int, ...] = ()


class Settings(StudySettings):
    data: NumberFile
    parameters: Parameters = Parameters()


def multiply(number, unit):
    x = unit["x"]
    log("started", x)
    deadline = time.monotonic() + 120
    while switch(f"hold {x}").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    if switch(f"fail {x}").exists():
        raise ArithmeticError("told to fail")
    if switch(f"crash {x}").exists():
        os._exit(1)
    log("finished", x)
    return {"product": x * number.value}


def run(settings, context):
    parameters = settings.parameters
    if parameters.cells:
        units = [{"x": x} for x in parameters.cells]
        found = context.map(multiply, lambda: context.load(settings.data), units, "Cells")
    else:
        found = [multiply(context.load(settings.data), {"x": parameters.x})]
    seed = settings.data.random_state
    rows = [
        {"row": row, "value": one["product"] + seed, "fit_seconds": 0.5}
        for row, one in enumerate(found)
    ]
    return Result([Table("values", "Values", ("row",), rows)])
