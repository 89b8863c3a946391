"""LIBSVM's model file: a header of keywords, the line "SV", and a line for each support vector."""

from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from typing import BinaryIO, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm.kernel.functions import Kernel, KernelName
from svmlab.svm.model.decision import DecisionFunction
from svmlab.svm.params import Formulation

SVM_TYPES: dict[str, Formulation] = {
    "c_svc": "SVC",
    "nu_svc": "NuSVC",
    "one_class": "OneClassSVM",
    "epsilon_svr": "SVR",
    "nu_svr": "NuSVR",
}
KERNEL_TYPES: dict[str, KernelName | None] = {
    "linear": "linear",
    "polynomial": "poly",
    "rbf": "rbf",
    "sigmoid": "sigmoid",
    "precomputed": None,
}
KERNEL_SETTINGS = {
    "poly": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
KEYWORDS = {
    "svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho", "label",
    "probA", "probB", "prob_density_marks", "nr_sv",
}  # fmt: skip
DENSE_SHARE = 0.1  # Support vectors with fewer of their entries set stay sparse.


class LibsvmModel(NamedTuple):
    """Classes are in the file's order. `sigmoids` are probA and probB, or have no columns."""

    formulation: Formulation
    decision: DecisionFunction
    width: int
    labels: NDArray | None
    sigmoids: NDArray


def lines(model: LibsvmModel) -> Iterator[str]:
    """The file, with every number at full precision."""
    decision, kernel = model.decision, model.decision.kernel
    name = kernel and kernel.name
    header = {
        "svm_type": [key for key, value in SVM_TYPES.items() if value == model.formulation],
        "kernel_type": [key for key, value in KERNEL_TYPES.items() if value == name],
        **{setting: [getattr(kernel, setting)] for setting in KERNEL_SETTINGS.get(name or "", ())},
        "nr_class": [max(2, len(decision.counts))],
        "total_sv": [len(decision.support)],
        "rho": (-decision.intercepts).tolist(),
    }
    if model.labels is not None:
        A, B = model.sigmoids.tolist()
        counts = decision.counts.tolist()
        header |= {"label": model.labels.tolist(), "probA": A, "probB": B, "nr_sv": counts}
    for keyword, values in header.items():
        if values:
            yield f"{keyword} {' '.join(map(str, values))}\n"
    yield "SV\n"
    for coefficients, entries in zip(decision.coefficients.T, _entries(model), strict=True):
        yield f"{' '.join(map(str, coefficients.tolist()))} {entries}\n"


def _entries(model: LibsvmModel) -> Iterator[str]:
    if model.decision.kernel is None:
        yield from (f"0:{row + 1}" for row in model.decision.support)
        return
    vectors = sp.csr_array(model.decision.vectors).sorted_indices()
    for start, stop in pairwise(vectors.indptr):
        columns, values = (
            (vectors.indices[start:stop] + 1).tolist(),
            vectors.data[start:stop].tolist(),
        )
        if start == 0 and model.width not in columns[-1:]:  # The file has no other place for it.
            columns, values = [*columns, model.width], [*values, 0]
        yield " ".join(map("{}:{}".format, columns, values, strict=True))


def read(file: BinaryIO, width: int | None, zero_based: bool | str) -> LibsvmModel:
    """Raises a ValueError that says what is wrong with the file."""
    header = _Header(file)
    formulation = SVM_TYPES[header.word("svm_type", SVM_TYPES)]
    name, kernel = KERNEL_TYPES[header.word("kernel_type", KERNEL_TYPES)], None
    if name:
        kinds = {"degree": int, "gamma": float, "coef0": float}
        settings = KERNEL_SETTINGS.get(name, ())
        kernel = Kernel(
            name, **{key: header.numbers(key, 1, kinds[key]).item() for key in settings}
        )
        if kernel.gamma < 0 or not 0 <= kernel.degree < 2**31:
            raise ValueError("its gamma or degree is out of range")
    classes, total = (header.numbers(key, 1, int).item() for key in ("nr_class", "total_sv"))
    if classes < 2 or (classes > 2 and not formulation.endswith("SVC")):
        raise ValueError(f"nr_class is {classes}")
    rho = header.numbers("rho", classes * (classes - 1) // 2)
    labels, counts, sigmoids = None, np.array([total]), np.empty((2, 0))
    if formulation.endswith("SVC"):
        labels, counts = (header.numbers(key, classes, int) for key in ("label", "nr_sv"))
        if len(set(labels)) < classes:
            raise ValueError("a label is listed twice")
        if counts.min() < 0 or sum(counts.tolist()) != total:
            raise ValueError("nr_sv does not add up to total_sv")
        if "probA" in header.words or "probB" in header.words:
            sigmoids = np.array([header.numbers(key, len(rho)) for key in ("probA", "probB")])

    coefficients, vectors = _support_vectors(
        file, total, classes - 1, zero_based if kernel else True
    )
    support, needed = np.arange(total), vectors.shape[1]
    if kernel is None:
        serials = vectors.data
        if (
            vectors.shape[1] > 1
            or len(serials) != total
            or (serials != serials.clip(1, 2**31 - 1) // 1).any()
        ):
            raise ValueError("a precomputed kernel's support vectors must be 0:serial number")
        support, needed = serials.astype(np.intp) - 1, int(serials.max(initial=1))
    if width is not None and width < needed:
        raise ValueError(f"it uses {needed:,} features, and n_features is {width:,}")
    width = width or needed
    vectors.resize((total, width) if kernel else (0, 0))
    if vectors.nnz >= DENSE_SHARE * vectors.shape[0] * vectors.shape[1]:
        vectors = vectors.toarray()
    support, counts = support.astype(np.int32), counts.astype(np.int32)
    decision = DecisionFunction(kernel, support, vectors, counts, coefficients, -rho)
    return LibsvmModel(formulation, decision, width, labels, sigmoids)


class _Header:
    def __init__(self, file: BinaryIO) -> None:
        self.words: dict[str, list[str]] = {}
        for line in iter(lambda: file.readline(2**25), b""):
            keyword, *values = line.decode("utf-8-sig", "replace").split() or [""]
            if keyword == "SV":
                return
            if keyword == "solver_type":
                raise ValueError("it is LIBLINEAR's, which is another format")
            if keyword in self.words:
                raise ValueError(f"it gives {keyword} twice")
            if keyword in KEYWORDS:
                self.words[keyword] = values
            elif keyword:
                raise ValueError(f"a line of its header starts with {keyword[:20]!r}")
        raise ValueError("it ends before the line 'SV'")

    def word(self, keyword: str, known: dict) -> str:
        word = " ".join(self.words.get(keyword, []))
        if word not in known:
            raise ValueError(f"its {keyword} is {word[:20]!r}, and not one of {', '.join(known)}")
        return word

    def numbers(self, keyword: str, count: int, kind: type = float) -> NDArray:
        words = self.words.get(keyword, [])
        if len(words) != count:
            raise ValueError(f"{keyword} has {len(words):,} values, and should have {count:,}")
        try:
            return np.asarray_chkfinite([kind(word) for word in words], kind)
        except OverflowError, ValueError:
            raise ValueError(f"{keyword} holds something that is not a usable number") from None


def _support_vectors(
    file: BinaryIO, total: int, opponents: int, zero_based: bool | str
) -> tuple[NDArray, sp.csr_array]:
    from sklearn.datasets import load_svmlight_file  # Slow to import, and every fit imports us.

    found = [line for line in file if not line.isspace()]
    if len(found) != total:
        raise ValueError(f"it has {len(found):,} support vectors, and total_sv is {total:,}")
    if not total:
        return np.empty((opponents, 0)), sp.csr_array((0, 1))
    if not found[-1].endswith(b"\n"):
        raise ValueError("its last line is cut short (if it is whole, add a line break after it)")
    coefficients, entries = [], BytesIO()
    try:
        for line in found:
            words = line.split(maxsplit=opponents)
            coefficients.append([float(words[place]) for place in range(opponents)])
            entries.write(b"0 " + b"".join(words[opponents:]).rstrip() + b"\n")
        entries.seek(0)
        vectors = sp.csr_array(load_svmlight_file(entries, zero_based=zero_based)[0])
        np.asarray_chkfinite(vectors.data)
        return np.asarray_chkfinite(coefficients).T, vectors
    except (IndexError, OverflowError, ValueError) as error:
        raise ValueError(
            f"each support vector should be {opponents} coefficient(s), and then index:value "
            f"pairs in rising order: {error}"
        ) from None
