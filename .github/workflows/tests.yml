# actionlint accepts this workflow, but it has not yet run.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install torch without CUDA
        run: |
          python -m venv .venv
          pipx run uv pip install --python .venv --torch-backend cpu torch==2.13.0
      - run: make quick

  # The quick tests, less the files that import Ray, Jupyter or the manual's tools.
  others:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install torch==2.13.0 -e ".[llm,openspiel,textarena]" -r .ci/portable-requirements.txt
      - run: python -m pytest -n 2 "@.ci/portable-tests.txt"
