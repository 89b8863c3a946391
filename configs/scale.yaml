format: 1
group: article
order: 8
title: Why kernels do not scale
summary: Fit time by size, for kernel and linear models
explanation: >
  A kernel SVM compares points with points, so its fit time grows much faster than the data. A
  linear model visits each row a few times. The native solver and scikit-learn's are both timed,
  whichever is chosen, and they reach the same model.
study: scale
solver: sklearn

data:
  n_features: 20
  n_informative: 8
  random_state: 0
parameters:
  sizes: [1000, 4000, 16000, 64000]

published:
  scale:
    - {n: 64000, model: rbf_sklearn, n_support: "7570 ±0.3%", fit_seconds: ">0"}
    - {n: 64000, model: rbf_native, n_support: "7570 ±0.3%", fit_seconds: ">0"}
    - {n: 64000, model: linear_svc, fit_seconds: ">0"}
    - {n: 64000, model: logistic, fit_seconds: ">0"}
tolerances:
  scale:
    # Within tol, the native solver may stop a few support vectors away on another processor.
    n_support: {relative: 0.002, absolute: 2}
lessons:
  - says: The kernel model itself grows with the data.
    table: scale
    column: n_support
    where: {model: rbf_sklearn}
    is: rising
  - says: The two solvers keep nearly the same number of support vectors.
    table: scale
    column: n_support
    where: {n: 4000, model: rbf_native}
    is: equal
    than: {where: {n: 4000, model: rbf_sklearn}}
    within: 4
