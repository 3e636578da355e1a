name: CI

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
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            chrome: google-chrome
          - os: macos-latest
            chrome: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          # Some tests take the first release from the history.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt

      # GitHub sets CI, so a test fails if one of these programs is missing.
      - name: Install TeX, Poppler and actionlint on Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          xargs sudo apt-get install --yes --no-install-recommends <.ci/tex-packages.txt
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >>"$GITHUB_PATH"
      - name: Install TeX, Poppler and actionlint on macOS
        if: runner.os == 'macOS'
        run: brew install texlive poppler actionlint
      - name: Let the runner's Chrome stand in for Chromium
        env:
          CHROME: ${{ matrix.chrome }}
        run: |
          mkdir "$RUNNER_TEMP/browser"
          printf '#!/bin/sh\nexec "%s" "$@"\n' "$CHROME" >"$RUNNER_TEMP/browser/chromium"
          chmod +x "$RUNNER_TEMP/browser/chromium"
          echo "$RUNNER_TEMP/browser" >>"$GITHUB_PATH"

      # Homebrew may bring a python3 of its own.
      - run: make lint site PYTHON=python3.11
      - run: make test
