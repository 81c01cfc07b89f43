name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, so that the archive runs on older systems too.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.100 --profile minimal --component clippy,rustfmt --no-self-update
      - run: rustup default 1.100
      - if: runner.os == 'macOS'
        run: rustup target add x86_64-apple-darwin aarch64-apple-darwin
      - uses: Swatinem/rust-cache@v2

      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os != 'Linux'
        run: cargo test --locked --release
      - run: cargo test --locked --release --package xtask

      - run: cargo xtask dist
      - uses: actions/upload-artifact@v4
        with:
          name: lacuna-${{ runner.os }}
          path: target/dist/*.zip
          if-no-files-found: error
