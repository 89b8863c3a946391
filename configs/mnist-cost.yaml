format: 1
group: article
order: 15
title: What more digits buy and cost
summary: Error, support vectors and time as MNIST grows
explanation: >
  Ten times the images more than halves the error, and takes five times the support vectors.
  Prediction compares each image with every support vector, so it slows in step with them;
  fitting slows faster.
study: curve
solver: native

data:
  name: mnist
  random_state: 0
parameters:
  sizes: [2000, 5000, 10000, 20000]
  C: 10
  gamma: 0.03

published:
  growth:
    - {n: 2000, n_support: "1523 ±0.3%", error: "0.0520 ±0.0002"}
    - {n: 5000, n_support: "3121 ±0.3%", error: "0.0345 ±0.0002"}
    - {n: 10000, n_support: "5042 ±0.3%", error: "0.0272 ±0.0002"}
    - {n: 20000, n_support: "8071 ±0.3%", error: "0.0224 ±0.0002"}
  trend:
    - {quantity: last_over_first, n_support: "5.3"}
# The trend and the estimate magnify the room that the growth table has.
tolerances:
  growth:
    error: {absolute: 0.0002}
    n_support: {relative: 0.003}
  trend:
    error: {absolute: 0.011}
    n_support: {relative: 0.0065}
  estimate:
    error: {relative: 0.035}
    n_support: {relative: 0.013}
lessons:
  - {says: The error falls as the training set grows., table: growth, column: error, is: falling}
  - {says: Support vectors grow with the training set., table: growth, column: n_support, is: rising}
  - {says: They grow more slowly than it does., table: trend, column: n_support,
     where: {quantity: exponent}, is: below, than: 1}
