# Tests on Linux, Windows and macOS. For a tag, it then publishes a binary for each, with their checksums.
name: Test and release

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, binary: mtp-conformance-linux-x64 }
          - { runner: windows-2025, binary: mtp-conformance-win-x64.exe }
          - { runner: macos-15, binary: mtp-conformance-osx-arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-dotnet@v6
        with:
          dotnet-version: 11.0.x
      - name: Install Rust
        run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - name: Install Mono
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes mono-complete
      - name: Install Mono
        if: runner.os == 'macOS'
        run: brew install mono
      - name: Test
        if: runner.os != 'Windows'
        run: scripts/test --locked
      - name: Test
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $env:CHROMEDRIVER = Join-Path $env:CHROMEWEBDRIVER chromedriver.exe
          $env:CHROME = Join-Path $env:ProgramFiles Google/Chrome/Application/chrome.exe
          scripts/test.ps1 --locked
      - if: ${{ failure() }}
        uses: actions/upload-artifact@v7
        with:
          name: reports-${{ matrix.runner }}
          path: reports
      - name: Build the binary
        if: github.ref_type == 'tag'
        env:
          BINARY: ${{ matrix.binary }}
        run: cargo install --locked --path . --root installed && mv installed/bin/mtp-conformance* "$BINARY"
      - if: github.ref_type == 'tag'
        uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.binary }}
          path: ${{ matrix.binary }}

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: mtp-conformance-*
          merge-multiple: true
      - name: Publish the binaries and their checksums
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.ref_name }}
        run: |
          sha256sum mtp-conformance-* > SHA256SUMS
          gh release create "$TAG" --verify-tag --generate-notes mtp-conformance-* SHA256SUMS
