# A reusable workflow that tests a testfx build against checked-in snapshots.
# Copy it to .github/workflows/mtp-conformance.yml; docs/ci.md shows a caller.
name: MTP conformance

on:
  workflow_call:
    inputs:
      packages-artifact:
        description: The name of the artifact that has the packages at any depth, or a pattern that matches one name.
        type: string
        required: true
      build-result:
        description: The result of the job that publishes it. If that is "skipped", so are these jobs.
        type: string
        default: success
      harness-url:
        description: The URL of a released binary of mtp-conformance, for the runner's system.
        type: string
        default: ""
      harness-sha256:
        description: Its SHA-256.
        type: string
        default: ""
      harness-git:
        description: With no binary, the Git URL of mtp-conformance, to build it from.
        type: string
        default: ""
      harness-rev:
        description: The full hash of its commit.
        type: string
        default: ""
      runner:
        description: The runner of the jobs.
        type: string
        default: ubuntu-24.04
      snapshots:
        description: The folder of snapshots, from the root of the repository.
        type: string
        default: test/MtpConformance/snapshots
      require:
        description: The capabilities that the build must have, with commas between them (drain, finality, client).
        type: string
        default: ""
      scenarios:
        description: The scenarios to run, with commas between them. By default, all.
        type: string
        default: ""
      feed:
        description: The NuGet feeds that have the dependencies, with ";" between them. By default, those in NuGet.config.
        type: string
        default: ""
      shards:
        description: A JSON array of the numbers from 1 to the number of shards.
        type: string
        default: "[1, 2]"
      dotnet-version:
        description: The SDK that builds the hosts. If it is empty, the one in DOTNET_ROOT or on PATH is used.
        type: string
        default: 11.0.x
      framework:
        description: The target framework of the hosts, if not the harness's default.
        type: string
        default: ""

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  install:
    if: ${{ inputs.build-result != 'skipped' }}
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 30
    env:
      HARNESS_GIT: ${{ inputs.harness-git }}
      HARNESS_REV: ${{ inputs.harness-rev }}
      HARNESS_SHA256: ${{ inputs.harness-sha256 }}
      HARNESS_URL: ${{ inputs.harness-url }}
    steps:
      - name: Check the pin
        run: |
          # A branch or a tag can move, and the cache would not follow it.
          if [[ -n $HARNESS_URL ]]; then
            [[ $HARNESS_SHA256 =~ ^[0-9a-fA-F]{64}$ ]] || { echo "harness-sha256 must be the binary's SHA-256" >&2; exit 2; }
          else
            [[ $HARNESS_REV =~ ^[0-9a-f]{40}$ ]] || { echo "harness-rev must be a full commit hash" >&2; exit 2; }
          fi
      - id: cache
        uses: actions/cache@v6
        with:
          path: harness
          key: mtp-conformance-${{ inputs.runner }}-${{ inputs.harness-rev }}-${{ inputs.harness-sha256 }}
      - name: Download or build the harness
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          if [[ -n $HARNESS_URL ]]; then
            binary=harness/bin/mtp-conformance
            if [[ $HARNESS_URL == *.exe ]]; then binary+=.exe; fi
            curl --fail --silent --show-error --location --create-dirs --output "$binary" "$HARNESS_URL"
            if type sha256sum >/dev/null 2>&1; then sum=(sha256sum); else sum=(shasum -a 256); fi
            echo "$HARNESS_SHA256  $binary" | "${sum[@]}" --check -
          else
            rustup toolchain install 1.100 --profile minimal
            cargo +1.100 install --git "$HARNESS_GIT" --rev "$HARNESS_REV" --locked --root harness mtp-conformance
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: mtp-conformance-binary
          path: harness/bin
          overwrite: true

  run:
    needs: install
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(inputs.shards) }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - if: inputs.dotnet-version != ''
        uses: actions/setup-dotnet@v6
        with:
          dotnet-version: ${{ inputs.dotnet-version }}
      - uses: actions/download-artifact@v8
        with:
          name: mtp-conformance-binary
          path: .mtp-conformance
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ inputs.packages-artifact }}
          path: .mtp-conformance/packages
      - name: Run one shard
        env:
          ATTEMPT: ${{ github.run_attempt }}
          FRAMEWORK: ${{ inputs.framework }}
          MTP_CONFORMANCE_FEED: ${{ inputs.feed }}
          REQUIRE: ${{ inputs.require }}
          SCENARIOS: ${{ inputs.scenarios }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          SNAPSHOTS: ${{ inputs.snapshots }}
        run: |
          chmod +x .mtp-conformance/mtp-conformance*
          .mtp-conformance/mtp-conformance ci run --packages .mtp-conformance/packages --snapshots "$SNAPSHOTS" \
            --require "$REQUIRE" --scenario "$SCENARIOS" --framework "$FRAMEWORK" \
            --shard "$SHARD" --attempt "$ATTEMPT" --out mtp-conformance-shard
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: mtp-conformance-shard-${{ matrix.shard }}-${{ github.run_attempt }}
          path: mtp-conformance-shard

  gate:
    needs: run
    # A skipped job satisfies a required check, so this one is skipped only when the build was.
    if: ${{ !cancelled() && inputs.build-result != 'skipped' }}
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: mtp-conformance-binary
          path: .mtp-conformance
      - uses: actions/download-artifact@v8
        with:
          pattern: mtp-conformance-shard-*
          path: .mtp-conformance/shards
      - name: Merge the shards, and decide
        env:
          SNAPSHOTS: ${{ inputs.snapshots }}
        run: |
          chmod +x .mtp-conformance/mtp-conformance*
          .mtp-conformance/mtp-conformance ci report .mtp-conformance/shards --snapshots "$SNAPSHOTS" \
            --artifact mtp-conformance-report --out mtp-conformance-report
      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: |
          page=mtp-conformance-report/summary.md
          if [[ -f $page ]]; then cat "$page" >> "$GITHUB_STEP_SUMMARY"; fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: mtp-conformance-report
          path: mtp-conformance-report
          overwrite: true
