# An agent changes a repository in its own worktree. The tests run, a person approves, and the change is committed on a branch.
id: agent_change
maxCostCents: 200
inputs:
  - { key: repo, required: true }
  - { key: goal, required: true }
  - { key: test_command, defaultValue: npm test }
rules:
  - { step: commit, requires: { step: approve, route: approved, unchanged: true } }
steps:
  - { id: code, checkout: "{{repo}}", branch: "change-{{$run.id}}" }

  - id: change
    after: code
    mode: chat
    agentId: role:coder
    prompt: "{{goal}}"
    outputKey: change
    outputSchema:
      type: object
      properties: { summary: { type: string } }
      required: [summary]

  - { id: test, after: change, run: "bash -c {{test_command}}" }

  - { id: approve, after: test, ask: "Commit this? {{change.summary}}" }

  - id: commit
    after: approve
    run: |
      git add --all
      git commit --quiet --message {{change.summary}}
      git rev-parse HEAD
    outputKey: commit
