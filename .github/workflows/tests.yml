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
  # Every check. The tests make networks and a Docker engine of their own, as root on Debian.
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: python:3.11-bookworm
      options: --privileged --init --cgroupns=host --shm-size=1g
    steps:
      - uses: actions/checkout@v5
      - run: git config --system --add safe.directory '*'
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: .ci/run --coverage

  # The tests in which the system matters most.
  desktop:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: windows-latest
            # The runner has Git for Windows with Git LFS, OpenSSH, and both PowerShells.
            install: choco install --yes --no-progress ripgrep
            tests: tests/windows
          - os: macos-latest
            install: brew install git-lfs ripgrep && uv run mypy --platform darwin
            tests: ""
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # Adds nothing: it makes the environment keep to the tested versions.
      - run: echo | uv add --constraints constraints.txt --requirements -
        shell: bash
      - run: ${{ matrix.install }}
      - run: uv run python -m tests.support.clis claude opencode
      # Not from Git's bash, which would put its own programs on the PATH of a Windows test.
      - run: >-
          uv run pytest -n auto ${{ matrix.tests }}
          tests/system tests/sandbox tests/codemap tests/rules tests/store
          tests/terminal tests/api tests/client tests/host tests/git
