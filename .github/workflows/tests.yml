name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"] # with PyAV 18 and 19
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      BIN: ${{ matrix.os == 'windows-latest' && 'Scripts' || 'bin' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Run the README's test command
        shell: bash
        run: python3 -m venv .venv && ".venv/$BIN/pip" install -e ".[test]" && ".venv/$BIN/pytest"
