"""Everything that can be settled, or refused, before any work starts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from svmlab.data.source import Source
from svmlab.errors import InputError, RunError
from svmlab.report.record import read_record
from svmlab.runner import catalog, study_modules, sweep
from svmlab.runner.config import Experiment
from svmlab.runner.provenance import software
from svmlab.runner.sweep import Point
from svmlab.runner.unit_store import digest

MAX_SETTINGS_LETTERS = 48


@dataclass
class Plan:
    """One experiment, to run once or at each of its `points`."""

    experiment: Experiment
    points: list[Point] = field(default_factory=list)
    variations: tuple[str, ...] = ()  # the options that made the points
    _checksums: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, experiment: Experiment, sweeps: Sequence[str] = (), seeds: int | None = None
    ) -> Plan:
        if not sweeps and not seeds:
            return cls(experiment)
        options = [f"--sweep {text}" for text in sweeps] + [f"--seeds {seeds}"] * bool(seeds)
        return cls(experiment, sweep.points(experiment, sweeps, seeds), tuple(options))

    @property
    def experiments(self) -> list[Experiment]:
        return [point.experiment for point in self.points] or [self.experiment]

    @property
    def data_files(self) -> set[Path]:
        return {path for experiment in self.experiments for path in experiment.find(Path)}

    @property
    def inputs(self) -> set[Path]:
        return self.data_files | ({self.experiment.path} if self.experiment.path else set())

    def folder(self, out: Path | None) -> Path:
        """Without `out`, only the stock experiment itself goes to the stock experiment's folder."""
        name, path = self.experiment.name, self.experiment.path
        namesake = name.casefold() in catalog.names() and not (path and catalog.is_stock(path))
        if out is None and (self.experiment.overrides or self.points or namesake):
            # The digest parts the runs whose settings are spelled alike, or cut short.
            mark = digest(self.experiment.resolved, self.variations)[:8]
            settings = _spell([*self.experiment.overrides, *self.variations])
            name = "-".join(filter(None, [name, settings, mark]))
        elif out is None and path is None and self._is_about_other_data(catalog.RESULTS / name):
            name += "-" + digest(_subject(self.experiment.resolved))[:8]
        return (out or catalog.RESULTS) / name

    def _is_about_other_data(self, folder: Path) -> bool:
        """Whether the result there is that of a file with the same name, or of another target."""
        try:
            return _subject(read_record(folder).config) != _subject(self.experiment.resolved)
        except InputError:
            return False

    def data_checksums(self) -> dict[str, str]:
        """Raises `InputError` or `DataUnavailableError` if the data cannot be had."""
        found: dict[str, str] = {}
        for experiment in self.experiments:
            for source in experiment.find(Source):
                for name, checksum in self._checksums_of(source).items():
                    if found.setdefault(name, checksum) != checksum:  # a namesake in another folder
                        found[f"{name} ({checksum[:8]})"] = checksum
        return found

    def key(self, experiment: Experiment) -> str:
        """Changes whenever the result could: with the config, the data or the code."""
        data = [self._checksums_of(source) for source in experiment.find(Source)]
        code = software() | study_modules.checksum(experiment.config.study)
        return digest(experiment.resolved, data, code)

    def sources_with_files(self, experiment: Experiment) -> list[Source]:
        return [source for source in experiment.find(Source) if self._checksums_of(source)]

    def load(self, source: Any) -> Any:
        """Load a source, and make sure that its checksums describe what was loaded."""
        expected = self._checksums_of(source)
        data = source.load()
        if source.checksums() != expected:
            raise RunError(
                f"The data changed during the run ({', '.join(expected)}). Run it again."
            )
        return data

    def _checksums_of(self, source: Source) -> dict[str, str]:
        if identity(source) not in self._checksums:
            self._checksums[identity(source)] = source.checksums()
        return self._checksums[identity(source)]


def _spell(options: Sequence[str]) -> str:
    """Settings as part of a folder's name on any system: "C=1,10-sweep-gamma=1,2-seeds-5"."""
    text = re.sub(r"\s*([=,])\s*", r"\1", " ".join(options))
    text = re.sub(r"[^=,]*[/\\]", "", text)  # of a path, only the file's name
    words = re.findall(r"[\w.=,+-]+", re.sub(r"[\[\]]|--", "", text))
    return "-".join(words)[:MAX_SETTINGS_LETTERS].rstrip("-,")


def _subject(config: dict[str, Any]) -> tuple[str, str]:
    data = config.get("data") or {}
    return str(Path(data.get("path", "")).resolve()), str(data.get("target")).casefold()


def identity(source: Any) -> str:
    return type(source).__name__ + source.model_dump_json()
