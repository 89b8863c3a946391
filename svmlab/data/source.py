"""The base of every `data:` section of a config."""

from pydantic import BaseModel, ConfigDict


class Source(BaseModel):
    """Settings that describe a data set. A seeded source calls its seed `random_state`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each file behind this source, by name, found without parsing it.

        This is also the check, before any work, that the data can be had: it raises
        `InputError` or `DataUnavailableError` if not. Generated data has no files.
        """
        return {}
