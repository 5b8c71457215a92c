name: Test and package

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: "0"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo test --locked --workspace --no-fail-fast
      - name: Hash every file while nodes crash
        run: |
          git ls-files | cargo run --locked -- run --chaos -- git hash-object {} >"$RUNNER_TEMP/hashes"
          git ls-files | git hash-object --stdin-paths | cmp - "$RUNNER_TEMP/hashes"

  package:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install micromamba, which fetches the oldest glibc
        if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: packaging/archive.sh dist
      - name: Make the Debian package
        if: runner.os == 'Linux'
        run: |
          DEBFULLNAME=$(git log -1 --format=%an)
          DEBEMAIL=$(git log -1 --format=%ae)
          export DEBFULLNAME DEBEMAIL
          packaging/deb.sh dist/*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: rootmesh-${{ runner.os }}-${{ runner.arch }}
          path: dist
          if-no-files-found: error
