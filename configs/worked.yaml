format: 1
group: textbook
order: 10
title: Worked examples
summary: Small examples to check with pencil and paper
explanation: >
  Work each one by hand, then compare. The two duals have one point in each class and a hard
  margin. The kernel regression has keys 1, 2, 4 with values 10, 20, 40. The conventions turn C′
  on the mean loss into C on the sum, and into λ. In the triplet, the positive is 2 from the
  anchor and the negative 2.5.
study: worked
solver: sklearn

parameters:
  point: [3, 3]
  gamma: 1
  query: 1.5
  margin: 0.3
  C_mean: 1
  triplet_margin: 1

published:
  examples:
    - {example: distance, quantity: "(3, 3) to x1 + x2 = 2", value: "2.83"}
    - {example: "dual (1, 1), (-1, -1)", quantity: alpha, value: "0.250"}
    - {example: "dual (1, 1), (-1, -1)", quantity: w1, value: "0.500"}
    - {example: "dual (1, 1), (-1, -1)", quantity: w2, value: "0.500"}
    - {example: "dual (1, 1), (-1, -1)", quantity: margin, value: "1.414"}
    - {example: "dual (2, 0), (0, 0)", quantity: alpha, value: "0.500"}
    - {example: "dual (2, 0), (0, 0)", quantity: w1, value: "1.000"}
    - {example: "dual (2, 0), (0, 0)", quantity: w2, value: "0.000"}
    - {example: "dual (2, 0), (0, 0)", quantity: margin, value: "1.000"}
    - {example: "(x·z)² of (1, 2), (3, 1)", quantity: kernel, value: "25"}
    - {example: "(x·z)² of (1, 2), (3, 1)", quantity: features, value: "25"}
    - {example: rbf, quantity: distance 1, value: "0.37"}
    - {example: rbf, quantity: distance 2, value: "0.018"}
    - {example: kernel regression, quantity: weight of key 1, value: "0.499"}
    - {example: kernel regression, quantity: weight of key 2, value: "0.499"}
    - {example: kernel regression, quantity: weight of key 4, value: "0.001"}
    - {example: kernel regression, quantity: estimate, value: "15.0"}
    - {example: losses, quantity: hinge, value: "0.7"}
    - {example: losses, quantity: logistic, value: "0.55"}
    - {example: conventions, quantity: C for n = 700, value: "0.0014"}
    - {example: conventions, quantity: C for n = 2000, value: "0.0005"}
    - {example: conventions, quantity: lambda, value: "1"}
    - {example: gram matrix, quantity: entries for 5 million rows, value: "2.5e13"}
lessons:
  - says: The kernel equals the dot product of the features.
    table: examples
    column: value
    where: {quantity: kernel}
    is: equal
    than: {where: {quantity: features}}
    within: 1e-12
  - says: The triplet loss is the hinge loss of the gap.
    table: examples
    column: value
    where: {example: triplet, quantity: loss}
    is: equal
    than: {where: {quantity: hinge of the gap}}
    within: 1e-12
