# An agent works in its own worktree until the tests pass, three rounds at most. The fix is committed on a branch.
# It needs a repository and an agent in runchart.yaml:
#
#   runchart run fix-tests.yaml --with fix-tests-round.yaml -i repo=app
id: fix-tests
maxCostCents: 300
inputs:
  - { key: repo, type: repo, required: true }
  - { key: branch, defaultValue: fix-tests }
  - { key: test_command, defaultValue: npm test }
steps:
  - id: space
    bodyKey: messaging.createSpace
    repoIds: ["{{repo_id}}@{{branch}}"]
    extras: { mode: chat }

  - id: fix
    after: space
    bodyKey: flow.callPipeline
    inputKeys: [pipeline_space_id, repo_local_path, test_command]
    outputKey: fix
    extras:
      templateId: fix-tests-round
      until: { type: comparison, left: test_exitCode, op: equals, right: 0 }
      maxRounds: 3
      resultKey: summary

  - id: commit
    after: fix
    script: git add --all && git commit --quiet --message {{fix}} && git rev-parse HEAD
    outputKey: commit
    extras: { cwd: "{{repo_local_path}}" }
