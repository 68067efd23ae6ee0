# Tags a release of the repository that you stand in, once its tests pass and a person approves:
#
#   runchart run tag-release.yaml -i version=1.4.0
#
# It pushes nothing, and a rejection fails the run. The rule is proved before the first run.
id: tag-release
cwd: .
maxParallelRuns: 1
inputs:
  - { key: version, required: true }
  - { key: test_command, defaultValue: npm test }
rules:
  - { step: tag, requires: { step: review, route: approved } }
steps:
  # The answer may come days later, so the commit is noted now.
  - id: pin
    run: |
      git check-ref-format refs/tags/v{{version}} || { echo "v{{version}} cannot be a tag" >&2; exit 1; }
      [ -z "$(git status --porcelain --untracked-files=no)" ] || { echo "Commit your changes first" >&2; exit 1; }
      git rev-parse HEAD
    outputKey: commit

  - id: test
    after: pin
    run: bash -c {{test_command}}

  - id: notes
    after: pin
    run: |
      last=$(git describe --tags --abbrev=0 {{commit}} 2>/dev/null || true)
      git log --format='- %s' "${last:+$last..}{{commit}}"
    outputKey: notes

  - id: review
    after: [test, notes]
    ask: |
      Tag v{{version}} with these changes?

      {{notes}}

  - id: tag
    after: review
    run: |
      printf '%s\n' {{notes}} | git tag --annotate --file=- v{{version}} {{commit}}
      echo v{{version}}
    outputKey: tag
    extras: { idempotent: false }
