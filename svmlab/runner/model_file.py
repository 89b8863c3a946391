"""A fitted model with its preprocessing, and the one file that holds it: JSON and arrays in npz."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy import sparse

import svmlab
from svmlab.atomic import replacing
from svmlab.data.dataset import Features, Scaling
from svmlab.data.limits import read_arrays
from svmlab.data.preprocessing import Preprocessor
from svmlab.data.schema import Schema
from svmlab.data.target import Target
from svmlab.errors import InputError
from svmlab.svm import storage
from svmlab.svm.features import canonical

FORMAT = 1
_HEADER = "svmlab-model"


class Description(BaseModel):
    """The SVM's output, times `target_spread` plus `target_centre`, is in the target's units."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format: int = Field(FORMAT, ge=1)
    written_by: str = svmlab.__version__
    features: Schema
    target: Target
    scaling: Scaling
    target_centre: float
    target_spread: float = Field(gt=0)


@dataclass(frozen=True)
class Model:
    description: Description
    preprocessor: Preprocessor
    svm: storage.Stored

    def predict(self, X: Features) -> NDArray:
        """Class codes, or values in the target's units."""
        X, about, expansion = self.preprocessor.transform(X), self.description, self.svm.expansion
        if not np.isfinite(X.data if sparse.issparse(X) else X).all():
            raise InputError("A value is too far from those in training to be scaled. Correct it.")
        if about.target.task == "classify":
            return expansion.winners(canonical(X))
        return expansion.values(canonical(X))[0] * about.target_spread + about.target_centre


def save_model(model: Model, path: Path) -> None:
    arrays: dict[str, Any] = {
        _HEADER: np.frombuffer(model.description.model_dump_json().encode(), np.uint8),
        **{f"preprocessing/{k}": v for k, v in model.preprocessor.to_arrays().items()},
        **{f"svm/{k}": v for k, v in storage.to_arrays(model.svm).items()},
    }
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)  # compressing would take longer than many fits


def is_model(path: Path) -> bool:
    with path.open("rb") as file:  # a zip file names its first member after 30 bytes
        return file.read(30 + len(_HEADER)).endswith(_HEADER.encode())


def load_model(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"There is no model file {path}. `svmlab fit` writes one.")
    if not is_model(path):
        raise InputError(f"{path} is not an svmlab model. `svmlab fit` writes one.")
    try:
        arrays = read_arrays(path)
        header = json.loads(arrays[_HEADER].tobytes())
        if header["format"] <= FORMAT:
            return _restore(Description.model_validate(header), arrays)
    except InputError:
        raise
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        cause = "its description is not valid" if isinstance(error, ValidationError) else error
        raise InputError(f"{path} is damaged: {cause}. Copy it or fit it again.") from None
    raise InputError(
        f"{path} was written by a newer svmlab, in model format {header['format']}; this one "
        f"reads format {FORMAT}. Upgrade svmlab, or fit the model again."
    )


def _restore(description: Description, arrays: Mapping[str, NDArray]) -> Model:
    def under(folder: str) -> dict[str, NDArray]:
        return {k.removeprefix(folder): v for k, v in arrays.items() if k.startswith(folder)}

    schema, target = description.features, description.target
    preprocessor = Preprocessor(description.scaling, schema.text_columns)
    preprocessor.restore(under("preprocessing/"), schema.width)
    svm = storage.from_arrays(under("svm/"))
    if target.task == "classify":
        codes = list(range(len(target.labels)))
        suits = svm.formulation == "SVC" and svm.attributes["classes_"].tolist() == codes
    else:
        suits = svm.formulation == "SVR"
    if not (suits and svm.expansion.kernel and svm.shape[1] == preprocessor.width):
        raise ValueError("its SVM does not match its columns and labels")
    return Model(description, preprocessor, svm)
