# A jobs template that gates a testfx build. docs/ci.md shows a caller.
# Numbers are quoted because the published schema types them as strings.
parameters:
  # The pipeline artifact that holds the files of artifacts/packages/<Config>/Shipping.
  - name: packagesArtifact
    type: string
  # The same for the commit to compare with. Without it, baselineTarget is the baseline.
  - name: baselineArtifact
    type: string
    default: ""
  - name: baselineTarget
    type: string
    default: mstest@4.5.3
  # The URL of a NuGet feed that has the dependencies, and the released baseline.
  - name: feed
    type: string
  # The Git URL of mtp-conformance, and the full hash of its commit.
  - name: harnessGit
    type: string
  - name: harnessRev
    type: string
  # The jobs that publish the packages.
  - name: dependsOn
    type: object
    default: []
  - name: shards
    type: number
    default: "2"
  - name: dotnetVersion
    type: string
    default: 10.0.x

jobs:
  - job: mtp_conformance_install
    displayName: MTP conformance (install)
    dependsOn: ${{ parameters.dependsOn }}
    pool:
      vmImage: ubuntu-24.04
    timeoutInMinutes: "30"
    steps:
      - checkout: none
      - bash: |
          # A branch or a tag can move, and the cache would not follow it.
          [[ $HARNESS_REV =~ ^[0-9a-f]{40}$ ]] || { echo "harnessRev must be a full commit hash" >&2; exit 2; }
        displayName: Check the pin
        env:
          HARNESS_REV: ${{ parameters.harnessRev }}
      - task: Cache@2
        inputs:
          key: '"mtp-conformance" | "ubuntu-24.04" | "${{ parameters.harnessRev }}"'
          path: $(System.DefaultWorkingDirectory)/harness
          cacheHitVar: HARNESS_CACHED
      - bash: |
          rustup toolchain install 1.100 --profile minimal
          cargo +1.100 install --git "$HARNESS_GIT" --rev "$HARNESS_REV" --locked --root harness mtp-conformance
        displayName: Build the harness
        condition: and(succeeded(), ne(variables.HARNESS_CACHED, 'true'))
        env:
          HARNESS_GIT: ${{ parameters.harnessGit }}
          HARNESS_REV: ${{ parameters.harnessRev }}
      - publish: $(System.DefaultWorkingDirectory)/harness/bin
        artifact: mtp-conformance-binary

  - job: mtp_conformance_run
    displayName: MTP conformance (run)
    dependsOn: mtp_conformance_install
    variables:
      baselineArtifact: ${{ parameters.baselineArtifact }}
    pool:
      vmImage: ubuntu-24.04
    timeoutInMinutes: "30"
    strategy:
      parallel: ${{ parameters.shards }}
    steps:
      - checkout: none
      - task: UseDotNet@2
        inputs:
          version: ${{ parameters.dotnetVersion }}
      - task: DownloadPipelineArtifact@2
        inputs:
          artifactName: mtp-conformance-binary
          targetPath: $(System.DefaultWorkingDirectory)
      - task: DownloadPipelineArtifact@2
        inputs:
          artifactName: ${{ parameters.packagesArtifact }}
          targetPath: $(System.DefaultWorkingDirectory)/packages/candidate
      - task: DownloadPipelineArtifact@2
        condition: and(succeeded(), ne(variables.baselineArtifact, ''))
        inputs:
          artifactName: ${{ parameters.baselineArtifact }}
          targetPath: $(System.DefaultWorkingDirectory)/packages/baseline
      - bash: |
          chmod +x mtp-conformance
          # Exit code 1 is a red gate, which a fix causes too. The comparison decides.
          run() { ./mtp-conformance run "$@" --feed "$FEED" --shard "$SHARD" || { code=$?; ((code == 1)) || exit "$code"; }; }
          if [[ -d packages/baseline ]]; then
            run --out out/baseline --target mstest --feed packages/baseline
          else
            run --out out/baseline --target "$BASELINE_TARGET"
          fi
          run --out out/candidate --target mstest --feed packages/candidate
        displayName: Run both sides
        env:
          BASELINE_TARGET: ${{ parameters.baselineTarget }}
          FEED: ${{ parameters.feed }}
          SHARD: $(System.JobPositionInPhase)/$(System.TotalJobsInPhase)
      - publish: $(System.DefaultWorkingDirectory)/out
        artifact: mtp-conformance-shard-$(System.JobPositionInPhase)

  - job: mtp_conformance_gate
    displayName: MTP conformance (gate)
    dependsOn: mtp_conformance_run
    pool:
      vmImage: ubuntu-24.04
    timeoutInMinutes: "10"
    steps:
      - checkout: none
      - task: DownloadPipelineArtifact@2
        inputs:
          artifactName: mtp-conformance-binary
          targetPath: $(System.DefaultWorkingDirectory)
      - task: DownloadPipelineArtifact@2
        inputs:
          itemPattern: mtp-conformance-shard-*/**
          targetPath: $(System.DefaultWorkingDirectory)/shards
      - bash: |
          chmod +x mtp-conformance
          for side in baseline candidate; do
            ./mtp-conformance merge shards/*/"$side" --out "report/$side" || { code=$?; ((code == 1)) || exit "$code"; }
          done
        displayName: Merge the shards
      - bash: ./mtp-conformance compare report/baseline report/candidate --markdown report/comparison.md
        displayName: Compare
      - bash: |
          for page in report/comparison.md report/candidate/summary.md; do
            if [[ -f $page ]]; then echo "##vso[task.uploadsummary]$PWD/$page"; fi
          done
        displayName: Attach the summaries
        condition: succeededOrFailed()
      - task: PublishTestResults@2
        condition: succeededOrFailed()
        inputs:
          testResultsFormat: VSTest
          testResultsFiles: report/candidate/results.trx
          testRunTitle: MTP conformance
          failTaskOnFailedTests: false
      - publish: $(System.DefaultWorkingDirectory)/report
        artifact: mtp-conformance-report-$(System.JobAttempt)
        condition: succeededOrFailed()
