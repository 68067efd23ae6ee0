# An agent changes a repository in its own worktree. The tests run, a person approves, and the change is committed.
id: agent_change
maxCostCents: 200
inputs:
  - { key: repo, required: true }
  - { key: goal, required: true }
  - { key: test_command, defaultValue: npm test }
steps:
  - id: space
    bodyKey: messaging.createSpace
    repoIds: ["{{repo}}"]
    extras: { mode: chat }

  - id: change
    after: space
    bodyKey: conversation.promptAgent
    agentId: role:coder
    prompt: "{{goal}}"
    outputKey: change
    outputSchema:
      type: object
      properties: { summary: { type: string } }
      required: [summary]

  - id: test
    after: change
    script: bash -c {{test_command}}
    extras: { cwd: "{{repo_local_path}}" }

  - id: approve
    after: test
    bodyKey: human.gate
    prompt: "Commit this? {{change.summary}}"

  - id: decide
    after: approve
    bodyKey: pipeline.condition
    extras: { switchKey: approval_decision, cases: [approved, rejected] }

  - id: commit
    after: decide
    route: approved
    script: git add --all && git commit --quiet --message {{change.summary}} && git rev-parse HEAD
    outputKey: commit
    extras: { cwd: "{{repo_local_path}}" }
