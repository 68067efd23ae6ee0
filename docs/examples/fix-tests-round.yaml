# One round of fix-tests.yaml. From the second on, its input has the state of the round before.
id: fix-tests-round
inputs:
  - { key: pipeline_space_id, required: true }
  - { key: repo_local_path, required: true }
  - { key: test_command, required: true }
  - { key: test_output, type: multiline, defaultValue: "(They have not run yet.)" }
steps:
  - id: change
    agentId: role:coder
    prompt: |
      The tests of this repository fail: `{{test_command}}`. Find the cause and fix it. Do not weaken a test.
      Answer with a commit message for all of your changes.

      The end of their last output:
      {{test_output}}
    outputKey: summary
    extras: { spaceId: "{{pipeline_space_id}}" }

  - id: test
    after: change
    script: |
      bash -c {{test_command}} 2>&1 | tail -n 100
      [ "${PIPESTATUS[0]}" = 0 ]
    outputKey: test_output
    extras: { cwd: "{{repo_local_path}}", okExitCodes: [1] }
