name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        # The oldest supported line, and the one in the Docker image.
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade test builds an older release from the history.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/cache@v4
        with:
          path: ~/.cache/highwater-peers
          key: peers-${{ hashFiles('test/interop/peers/**', 'test/interop/clients/**', 'test/upgrade/old-release.ts') }}
      - run: .ci/run

  compose:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm run test:compose
