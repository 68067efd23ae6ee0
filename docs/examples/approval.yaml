# Waits at a gate for a person:
#
#   runchart run docs/examples/approval.yaml -i version=1.4.0
#
# On a terminal it asks. Elsewhere it exits with 3, and prints the commands that answer.
id: approval
name: Release with approval
inputs:
  - { key: version, defaultValue: "1.0.0" }
steps:
  - id: draft
    run: echo "Release {{version}}" | tee notes.txt
    outputKey: notes

  - id: review
    after: draft
    ask: Publish "{{notes}}"?
    outputKey: answer

  # The steps of a run share a folder, which is still there when the answer comes.
  - id: publish
    after: review
    run: 'echo "Published: $(cat notes.txt)"'
    outputKey: outcome

  # Without this branch, a rejection would fail the run.
  - id: shelve
    after: review
    route: rejected
    run: 'echo "Shelved: $(cat notes.txt). {{answer.reason?}}"'
    outputKey: outcome
