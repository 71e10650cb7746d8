# Builds the Python wheels and the npm package, and tries each on the platform that built it.
# For a tag, it attaches them to a draft release. Publishing to PyPI and npm is left to a person.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.96"

defaults:
  run:
    shell: bash

jobs:
  binaries:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, since the addon needs the glibc that it was built with.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal

      - name: Build the addon
        run: |
          npm ci --ignore-scripts
          node node/scripts/build.mjs addon scripts
      - name: Try the addon
        run: node -e 'const { Router } = require("./node/dist/index.cjs"); console.log(new Router(["a"]).choose({}).arm)'
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.os }}
          path: node/dist/*.node
          if-no-files-found: error

      # One abi3 wheel serves every Python from 3.10.
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --manifest-path python/Cargo.toml --out dist --target-dir target/wheel
          manylinux: "2_28"
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
      - name: Try the wheel
        run: |
          python -m pip install --no-index --find-links dist holobiont
          python -I -c 'from holobiont import Router; print(Router(["a"]).choose().arm)'
      - uses: actions/upload-artifact@v4
        with:
          name: package-wheel-${{ matrix.os }}
          path: dist/*.whl
          if-no-files-found: error

  npm:
    needs: binaries
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - uses: actions/download-artifact@v5
        with:
          pattern: addon-*
          path: node/dist
          merge-multiple: true
      # One tarball holds every addon. Packing builds the WebAssembly modules and the scripts.
      - run: npm ci --ignore-scripts && npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: package-npm
          path: holobiont-*.tgz
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: npm
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: package-*
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
