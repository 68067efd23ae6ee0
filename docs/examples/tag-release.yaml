# Tags a release of the repository that you stand in, once its tests pass and a person approves:
#
#   runchart run tag-release.yaml -i version=1.4.0
#
# It pushes nothing. The rule is proved before the first run.
id: tag-release
cwd: .
maxParallelRuns: 1
inputs:
  - { key: version, required: true }
  - { key: test_command, defaultValue: npm test }
rules:
  - { step: tag, requires: { step: decide, route: approved } }
steps:
  # The answer may come days later, so the commit is noted now.
  - id: pin
    script: |
      set -e
      git check-ref-format refs/tags/v{{version}} || { echo "v{{version}} cannot be a tag" >&2; exit 1; }
      [ -z "$(git status --porcelain --untracked-files=no)" ] || { echo "Commit your changes first" >&2; exit 1; }
      git rev-parse HEAD
    outputKey: commit

  - id: test
    after: pin
    script: bash -c {{test_command}}

  - id: notes
    after: pin
    script: |
      last=$(git describe --tags --abbrev=0 {{commit}} 2>/dev/null)
      git log --format='- %s' "${last:+$last..}{{commit}}"
    outputKey: notes

  - id: review
    after: [test, notes]
    bodyKey: human.gate
    prompt: |
      Tag v{{version}} with these changes?

      {{notes}}
    extras: { awaitApproval: true }

  - id: decide
    after: review
    bodyKey: pipeline.condition
    extras: { switchKey: approval_decision, cases: [approved, rejected] }

  - id: tag
    after: decide
    route: approved
    script: printf '%s\n' {{notes}} | git tag --annotate --file=- v{{version}} {{commit}} && echo v{{version}}
    outputKey: tag
    extras: { idempotent: false }
