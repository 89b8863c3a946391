"""The stock experiments: a checkout's live files, or the copies in an installed wheel."""

from pathlib import Path

from svmlab.errors import InputError, suggest

PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (PACKAGE / "bundled").is_dir()
CONFIGS = PACKAGE / "bundled" / "configs" if INSTALLED else PACKAGE.parent / "configs"
GOLDEN = PACKAGE / "bundled" / "golden" if INSTALLED else PACKAGE.parent / "results" / "golden"

RESULTS = Path("results")
SAVED_CONFIG = "config.yaml"


def names() -> list[str]:
    return sorted(path.stem for path in CONFIGS.glob("*.yaml"))


def find(reference: str) -> Path:
    """The config that a command's NAME or FILE.yaml stands for."""
    if reference in names():
        return CONFIGS / f"{reference}.yaml"
    path = Path(reference)
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(
            f"There is no experiment '{reference}', and a config's name ends in .yaml. "
            + suggest(reference, names())
        )
    if not path.is_file():
        raise InputError(f"There is no config file {path}.")
    return path


def is_stock(path: Path) -> bool:
    return path.resolve().parent == CONFIGS
