# A jobs template that tests a testfx build against checked-in snapshots. docs/ci.md shows a caller.
# Numbers are quoted because the published schema types them as strings.
parameters:
  # The name of the pipeline artifact that has the packages at any depth, or a pattern that matches one name.
  - name: packagesArtifact
    type: string
  # The jobs of this stage that publish it. If they are skipped, so are these jobs.
  - name: dependsOn
    type: object
    default: []
  # The URL of a released binary of mtp-conformance, for the pool's system, and its SHA-256.
  - name: harnessUrl
    type: string
    default: ""
  - name: harnessSha256
    type: string
    default: ""
  # With no binary: the Git URL of mtp-conformance, to build it from, and the full hash of its commit.
  - name: harnessGit
    type: string
    default: ""
  - name: harnessRev
    type: string
    default: ""
  # The folder of snapshots, from the root of the repository.
  - name: snapshots
    type: string
    default: test/MtpConformance/snapshots
  # The capabilities that the build must have, with commas between them: drain, finality, client.
  - name: require
    type: string
    default: ""
  # The scenarios to run, with commas between them. By default, all.
  - name: scenarios
    type: string
    default: ""
  # The NuGet feeds that have the dependencies, with `;` between them. By default, those in NuGet.config.
  - name: feed
    type: string
    default: ""
  - name: shards
    type: number
    default: "2"
  # The SDK that builds the hosts. If it is empty, the one in DOTNET_ROOT or on PATH is used.
  - name: dotnetVersion
    type: string
    default: 11.0.x
  # The target framework of the hosts, if not the harness's default.
  - name: framework
    type: string
    default: ""
  # Steps that each shard runs after its checkout, such as those that install the repository's own SDK.
  - name: setupSteps
    type: stepList
    default: []
  # A pool whose agents have Bash. To build the harness, they also need rustup and a C linker.
  - name: pool
    type: object
    default:
      vmImage: ubuntu-24.04

# A rerun cannot replace an artifact, so the name of each has the number of its attempt.
jobs:
  - job: mtp_conformance_install
    displayName: MTP conformance (install)
    dependsOn: ${{ parameters.dependsOn }}
    pool: ${{ parameters.pool }}
    timeoutInMinutes: "30"
    workspace:
      clean: all
    steps:
      - checkout: none
      - bash: |
          # A branch or a tag can move, and the cache would not follow it.
          if [[ -n $HARNESS_URL ]]; then
            [[ $HARNESS_SHA256 =~ ^[0-9a-fA-F]{64}$ ]] || { echo "harnessSha256 must be the binary's SHA-256" >&2; exit 2; }
          else
            [[ $HARNESS_REV =~ ^[0-9a-f]{40}$ ]] || { echo "harnessRev must be a full commit hash" >&2; exit 2; }
          fi
          echo "##vso[task.setvariable variable=artifact;isOutput=true]mtp-conformance-binary-$ATTEMPT"
        name: binary
        displayName: Check the pin
        env:
          ATTEMPT: $(System.JobAttempt)
          HARNESS_REV: ${{ parameters.harnessRev }}
          HARNESS_SHA256: ${{ parameters.harnessSha256 }}
          HARNESS_URL: ${{ parameters.harnessUrl }}
      - task: Cache@2
        inputs:
          key: '"mtp-conformance" | "$(Agent.OS) $(Agent.OSArchitecture) $(ImageOS)" | "${{ parameters.harnessRev }} ${{ parameters.harnessSha256 }}"'
          path: $(System.DefaultWorkingDirectory)/harness
          cacheHitVar: HARNESS_CACHED
      - bash: |
          set -e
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
        displayName: Download or build the harness
        condition: and(succeeded(), ne(variables.HARNESS_CACHED, 'true'))
        env:
          HARNESS_GIT: ${{ parameters.harnessGit }}
          HARNESS_REV: ${{ parameters.harnessRev }}
          HARNESS_SHA256: ${{ parameters.harnessSha256 }}
          HARNESS_URL: ${{ parameters.harnessUrl }}
      - publish: $(System.DefaultWorkingDirectory)/harness/bin
        artifact: $(binary.artifact)

  - job: mtp_conformance_run
    displayName: MTP conformance (run)
    dependsOn: mtp_conformance_install
    variables:
      binaryArtifact: $[ dependencies.mtp_conformance_install.outputs['binary.artifact'] ]
      sdkToInstall: ${{ parameters.dotnetVersion }}
    pool: ${{ parameters.pool }}
    timeoutInMinutes: "30"
    workspace:
      clean: all
    strategy:
      parallel: ${{ parameters.shards }}
    steps:
      - checkout: self
        fetchDepth: "1"
      - task: UseDotNet@2
        condition: and(succeeded(), ne(variables.sdkToInstall, ''))
        inputs:
          version: ${{ parameters.dotnetVersion }}
      - ${{ each step in parameters.setupSteps }}:
          - ${{ each pair in step }}:
              ${{ pair.key }}: ${{ pair.value }}
      - task: DownloadPipelineArtifact@2
        inputs:
          artifactName: $(binaryArtifact)
          targetPath: $(System.DefaultWorkingDirectory)/.mtp-conformance
      - task: DownloadPipelineArtifact@2
        inputs:
          itemPattern: ${{ parameters.packagesArtifact }}/**/*.nupkg
          targetPath: $(System.DefaultWorkingDirectory)/.mtp-conformance/packages
      - bash: |
          chmod +x .mtp-conformance/mtp-conformance*
          .mtp-conformance/mtp-conformance ci run --packages .mtp-conformance/packages --snapshots "$SNAPSHOTS" \
            --require "$REQUIRE" --scenario "$SCENARIOS" --framework "$FRAMEWORK" \
            --shard "$SHARD" --attempt "$ATTEMPT" --out mtp-conformance-shard
        displayName: Run one shard
        env:
          ATTEMPT: $(System.JobAttempt)
          FRAMEWORK: ${{ parameters.framework }}
          MTP_CONFORMANCE_FEED: ${{ parameters.feed }}
          REQUIRE: ${{ parameters.require }}
          SCENARIOS: ${{ parameters.scenarios }}
          SHARD: $(System.JobPositionInPhase)/$(System.TotalJobsInPhase)
          SNAPSHOTS: ${{ parameters.snapshots }}
      - publish: $(System.DefaultWorkingDirectory)/mtp-conformance-shard
        artifact: mtp-conformance-shard-$(System.JobPositionInPhase)-$(System.JobAttempt)
        condition: succeededOrFailed()

  - job: mtp_conformance_gate
    displayName: MTP conformance (gate)
    dependsOn: [mtp_conformance_install, mtp_conformance_run]
    # It runs after a shard has failed, and is skipped when the build was.
    condition: and(not(canceled()), in(dependencies.mtp_conformance_install.result, 'Succeeded', 'SucceededWithIssues'))
    variables:
      binaryArtifact: $[ dependencies.mtp_conformance_install.outputs['binary.artifact'] ]
    pool: ${{ parameters.pool }}
    timeoutInMinutes: "10"
    workspace:
      clean: all
    steps:
      - checkout: self
        fetchDepth: "1"
      - task: DownloadPipelineArtifact@2
        inputs:
          artifactName: $(binaryArtifact)
          targetPath: $(System.DefaultWorkingDirectory)/.mtp-conformance
      - task: DownloadPipelineArtifact@2
        inputs:
          itemPattern: mtp-conformance-shard-*/**
          targetPath: $(System.DefaultWorkingDirectory)/.mtp-conformance/shards
      - bash: |
          chmod +x .mtp-conformance/mtp-conformance*
          .mtp-conformance/mtp-conformance ci report .mtp-conformance/shards --snapshots "$SNAPSHOTS" \
            --artifact "$ARTIFACT" --out mtp-conformance-report
        displayName: Merge the shards, and decide
        env:
          ARTIFACT: mtp-conformance-report-$(System.JobAttempt)
          SNAPSHOTS: ${{ parameters.snapshots }}
      - bash: |
          page=$FOLDER/mtp-conformance-report/summary.md
          if [[ -f $page ]]; then echo "##vso[task.uploadsummary]$page"; fi
        displayName: Attach the summary
        condition: succeededOrFailed()
        env:
          FOLDER: $(System.DefaultWorkingDirectory)
      - task: PublishTestResults@2
        condition: succeededOrFailed()
        inputs:
          testResultsFormat: VSTest
          testResultsFiles: mtp-conformance-report/*/results.trx
          testRunTitle: MTP conformance
          failTaskOnFailedTests: false
      - publish: $(System.DefaultWorkingDirectory)/mtp-conformance-report
        artifact: mtp-conformance-report-$(System.JobAttempt)
        condition: succeededOrFailed()
