name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  make:
    name: ${{ matrix.targets }} (${{ matrix.os }}, ${{ matrix.python }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.14", targets: lint test check}
          - {os: ubuntu-latest, python: "3.15", targets: test test-wheel check}
          - {os: macos-latest, python: "3.15", targets: test test-wheel}
          - {os: windows-latest, python: "3.15", targets: test test-wheel}
    defaults:
      run:
        shell: bash
    steps:
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make ${{ matrix.targets }} PYTHON=python
