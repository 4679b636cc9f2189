# A reusable workflow that gates a testfx build. Copy it to .github/workflows/mtp-conformance.yml; docs/ci.md shows a caller.
name: MTP conformance

on:
  workflow_call:
    inputs:
      packages-artifact:
        description: The artifact that holds the files of artifacts/packages/<Config>/Shipping.
        type: string
        required: true
      baseline-artifact:
        description: The same for the commit to compare with. Without it, baseline-target is the baseline.
        type: string
        default: ""
      baseline-target:
        description: A released version to compare with.
        type: string
        default: mstest@4.5.3
      feed:
        description: The URL of a NuGet feed that has the dependencies, and the released baseline.
        type: string
        required: true
      harness-git:
        description: The Git URL of mtp-conformance.
        type: string
        required: true
      harness-rev:
        description: The full hash of its commit.
        type: string
        required: true
      shards:
        description: A JSON array of the numbers from 1 to the number of shards.
        type: string
        default: "[1, 2]"
      dotnet-version:
        description: The .NET SDK that builds the hosts.
        type: string
        default: 10.0.x

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      HARNESS_GIT: ${{ inputs.harness-git }}
      HARNESS_REV: ${{ inputs.harness-rev }}
    steps:
      - name: Check the pin
        run: |
          # A branch or a tag can move, and the cache would not follow it.
          [[ $HARNESS_REV =~ ^[0-9a-f]{40}$ ]] || { echo "harness-rev must be a full commit hash" >&2; exit 2; }
      - id: cache
        uses: actions/cache@v4
        with:
          path: harness
          key: mtp-conformance-ubuntu-24.04-${{ inputs.harness-rev }}
      - name: Build the harness
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install 1.100 --profile minimal
          cargo +1.100 install --git "$HARNESS_GIT" --rev "$HARNESS_REV" --locked --root harness mtp-conformance
      - uses: actions/upload-artifact@v4
        with:
          name: mtp-conformance-binary
          path: harness/bin/mtp-conformance
          overwrite: true

  run:
    needs: install
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(inputs.shards) }}
    steps:
      - uses: actions/setup-dotnet@v4
        with:
          dotnet-version: ${{ inputs.dotnet-version }}
      - uses: actions/download-artifact@v4
        with:
          name: mtp-conformance-binary
      - uses: actions/download-artifact@v4
        with:
          name: ${{ inputs.packages-artifact }}
          path: packages/candidate
      - if: inputs.baseline-artifact != ''
        uses: actions/download-artifact@v4
        with:
          name: ${{ inputs.baseline-artifact }}
          path: packages/baseline
      - name: Run both sides
        env:
          BASELINE_TARGET: ${{ inputs.baseline-target }}
          FEED: ${{ inputs.feed }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          chmod +x mtp-conformance
          # Exit code 1 is a red gate, which a fix causes too. The comparison decides.
          run() { ./mtp-conformance run "$@" --feed "$FEED" --shard "$SHARD" || { code=$?; ((code == 1)) || exit "$code"; }; }
          if [[ -d packages/baseline ]]; then
            run --out out/baseline --target mstest --feed packages/baseline
          else
            run --out out/baseline --target "$BASELINE_TARGET"
          fi
          run --out out/candidate --target mstest --feed packages/candidate
      - uses: actions/upload-artifact@v4
        with:
          name: mtp-conformance-shard-${{ matrix.shard }}
          path: out
          overwrite: true

  gate:
    needs: run
    # A skipped job satisfies a required check, so this one runs after a failure too, and fails for the missing shard.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: mtp-conformance-binary
      - uses: actions/download-artifact@v4
        with:
          pattern: mtp-conformance-shard-*
          path: shards
      - name: Merge the shards
        run: |
          chmod +x mtp-conformance
          for side in baseline candidate; do
            ./mtp-conformance merge shards/*/"$side" --out "report/$side" || { code=$?; ((code == 1)) || exit "$code"; }
          done
      - name: Compare
        run: ./mtp-conformance compare report/baseline report/candidate --markdown report/comparison.md
      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('report/comparison.md') != '' }}
        run: cat report/comparison.md <(echo) report/candidate/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: mtp-conformance-report
          path: report
          overwrite: true
