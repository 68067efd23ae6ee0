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
    script: echo "Release {{version}}" | tee notes.txt
    outputKey: notes

  - id: review
    after: draft
    bodyKey: human.gate
    prompt: Publish "{{notes}}"?
    outputKey: answer
    # Without this, a gate that nobody answers fails its run after 24 hours.
    extras: { awaitApproval: true }

  - id: decide
    after: review
    bodyKey: pipeline.condition
    extras: { switchKey: answer, cases: [approved, rejected] }

  # The steps of a run share a folder, which is still there when the answer comes.
  - id: publish
    after: decide
    route: approved
    script: 'echo "Published: $(cat notes.txt)"'
    outputKey: outcome

  - id: shelve
    after: decide
    route: rejected
    script: 'echo "Shelved: $(cat notes.txt). {{answer.reason?}}"'
    outputKey: outcome
