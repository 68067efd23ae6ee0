id: dep_audit
name: Dependency audit
description: Runs the audit of each package manager that a repository uses, and has an agent say what to do first.
isEnabled: false
on:
  - manual
  # Before the schedule can be turned on, it needs input: { repo_id: app }
  - { schedule: "0 6 * * 1" }
inputs:
  - { key: repo_id, label: Repository, type: repo, required: true }
cwd: "{{repo_local_path}}"

# An audit that finds something exits with an error, as does a tool that is not installed. So each script succeeds, and
# reports its exit code beside its output.
steps:
  - id: space
    bodyKey: messaging.createSpace
    repoIds: ["{{repo_id}}"]
    outputKey: space_id
    extras: { spaceName: "Dependencies of {{repo_name}}" }

  - id: has_dart
    after: space
    bodyKey: pipeline.condition
    extras: { predicate: { type: fileExists, paths: [pubspec.yaml] } }
  - id: audit_dart
    after: has_dart
    route: true
    outputKey: dart_audit
    timeoutMs: 10m
    script: |
      dart pub outdated 2>&1 | head -c 40000; echo "Exit code ${PIPESTATUS[0]}"

  - id: has_cargo
    after: space
    bodyKey: pipeline.condition
    extras: { predicate: { type: fileExists, paths: [Cargo.lock, Cargo.toml] } }
  - id: audit_cargo
    after: has_cargo
    route: true
    outputKey: cargo_audit
    timeoutMs: 10m
    script: |
      cargo audit 2>&1 | head -c 40000; echo "Exit code ${PIPESTATUS[0]}"

  - id: has_npm
    after: space
    bodyKey: pipeline.condition
    extras: { predicate: { type: fileExists, paths: [package-lock.json, npm-shrinkwrap.json] } }
  - id: audit_npm
    after: has_npm
    route: true
    outputKey: npm_audit
    timeoutMs: 10m
    script: |
      npm audit 2>&1 | head -c 40000; echo "Exit code ${PIPESTATUS[0]}"

  - id: has_pnpm
    after: space
    bodyKey: pipeline.condition
    extras: { predicate: { type: fileExists, paths: [pnpm-lock.yaml] } }
  - id: audit_pnpm
    after: has_pnpm
    route: true
    outputKey: pnpm_audit
    timeoutMs: 10m
    script: |
      pnpm audit 2>&1 | head -c 40000; echo "Exit code ${PIPESTATUS[0]}"

  - id: has_yarn
    after: space
    bodyKey: pipeline.condition
    extras: { predicate: { type: fileExists, paths: [yarn.lock] } }
  - id: audit_yarn
    after: has_yarn
    route: true
    outputKey: yarn_audit
    timeoutMs: 10m
    script: |
      # Yarn 2 and later begin their lock file with __metadata, and have another command.
      if grep -q '^__metadata:' yarn.lock; then audit=(npm audit --all --recursive); else audit=(audit); fi
      yarn "${audit[@]}" 2>&1 | head -c 40000; echo "Exit code ${PIPESTATUS[0]}"

  - id: consolidate
    kind: join
    after: [audit_dart, audit_cargo, audit_npm, audit_pnpm, audit_yarn]
    agentId: role:security
    outputKey: audit_report
    extras: { spaceId: "{{space_id}}", allow: [empty-join] }
    prompt: |
      Turn these dependency audits of {{repo_name}}, which is checked out in your folder, into a report in Markdown.

      List the vulnerable packages, most urgent first. For each give the advisory, the version in use and the first safe
      one, whether it ships or is only used in development, and whether this code calls the affected part. End with the
      fewest upgrades that fix the most. Report only advisories that the output names.

      An empty section means that the repository does not use that package manager. If all are empty, say that nothing
      was audited. If a tool was missing, failed or was cut off at 40 kB, say so first: that is not a clean result.

      ## Dart
      {{dart_audit}}

      ## Cargo
      {{cargo_audit}}

      ## npm
      {{npm_audit}}

      ## pnpm
      {{pnpm_audit}}

      ## Yarn
      {{yarn_audit}}

  # Removes the checkout. The space keeps the report.
  - { id: tidy, after: consolidate, bodyKey: repos.cleanup }
