# An agent works in its own worktree until the tests pass, three rounds at most. The fix is committed on a branch.
# It needs a repository and an agent in runchart.yaml:
#
#   runchart run fix-tests.yaml -i repo=app
id: fix-tests
maxCostCents: 300
inputs:
  - { key: repo, type: repo, required: true }
  - { key: branch, defaultValue: fix-tests }
  - { key: test_command, defaultValue: npm test }
rules:
  - { step: commit, requires: { step: test, unchanged: true } }
steps:
  - { id: code, checkout: "{{repo_id}}", branch: "{{branch}}" }

  - id: fix
    after: code
    repeat: { until: { step: test }, max: 3 }
    steps:
      - id: change
        agentId: role:coder
        mode: chat
        prompt: |
          The tests of this repository fail: `{{test_command}}`. Find the cause and fix it. Do not weaken a test.
          Answer with a commit message for all of your changes.

          The end of their last output, if they have run:
          {{$steps.test.error}}
        outputKey: summary

      # A failure of this step ends the round, and not the run. Git must ignore the files that the tests write.
      - { id: test, after: change, run: "bash -c {{test_command}}" }

  - id: commit
    after: fix
    run: |
      git add --all
      git commit --quiet --message {{summary}}
      git rev-parse HEAD
    outputKey: commit
