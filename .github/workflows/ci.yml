name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - name: Let the agents' sandbox make its namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install Gitea, which the forge's tests run
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/gitea" --override-channels --channel conda-forge gitea
          sudo ln -s "$RUNNER_TEMP/gitea/bin/gitea" /usr/local/bin/gitea
      - run: .ci/run
      - run: shellcheck packaging/*.sh packaging/wayari packaging/linux/open-wayari packaging/mac/Wayari

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # With CI set, a test fails for a program that it lacks, and some exist only on Linux.
      - run: env -u CI npm test

  installs:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
        node: ["20", latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - name: Give the commit a branch to be cloned from
        run: git switch --create under-test
      - run: packaging/check.sh start
      - run: packaging/check.sh npm

  bundles:
    uses: ./.github/workflows/bundles.yml
