name: Tests

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 1 * *" # New releases of the dependencies arrive without a commit.

permissions:
  contents: read

jobs:
  tests:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}, ${{ matrix.versions }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.14", "3.15"]
        versions: [pinned]
        include:
          - { os: ubuntu-latest, python: "3.14", versions: oldest }
          - { os: ubuntu-latest, python: "3.x", versions: newest }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - if: matrix.versions != 'newest'
        run: python -m pip install -r requirements.txt
      - if: matrix.versions == 'newest'
        run: python -m pip install --prefer-binary -e ".[test]"
      - if: matrix.versions == 'oldest'
        run: |
          python -m pip install uv
          uv pip compile pyproject.toml --resolution lowest-direct --only-binary :all: --no-deps -o "$RUNNER_TEMP/oldest.txt"
          python -m pip install -r "$RUNNER_TEMP/oldest.txt"
      - run: python -m pytest
      - if: matrix.versions == 'newest'
        run: python -m pytest -m thorough
