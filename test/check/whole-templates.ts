/** Deploys a commit that has been tested and approved, and rolls back if that fails. */
export const releaseTemplate = `
id: release
inputs: [{ key: branch, required: true }, { key: sha, required: true }]
on:
  - webhook: true
    events: [push]
    if: payload.ref.startsWith("refs/heads/")
    with: { branch: "{{payload.ref}}", sha: "{{payload.after}}" }
concurrency: { key: "{{branch}}", onConflict: cancel }
rules:
  - { step: deploy, requires: { step: approve, route: approved } }
steps:
  - { id: code, checkout: app, ref: "{{sha}}" }
  - { id: install, after: code, run: npm ci }
  - { id: test, after: install, each: [unit, api, browser], as: suite, run: "npm run test:{{suite}}" }
  - { id: approve, after: test, if: branch == "refs/heads/main", ask: "Deploy {{sha}}?" }
  - { id: deploy, after: approve, run: ./deploy.sh, secrets: [DEPLOY_KEY], timeoutMs: 10m, interruptible: false }
  - { id: smoke, after: deploy, run: ./smoke.sh }
onFailure:
  - { id: rollback, undoes: deploy, run: ./rollback.sh }
finally:
  - { id: report, run: "./report.sh {{$run.status}} {{$run.error}}" }
`;

/** Has an agent change the code until the tests pass and a reviewer approves, and pushes exactly that. */
export const fixTemplate = `
id: fix
inputs: [{ key: task, type: multiline, required: true }]
rules:
  - { step: push, requires: { step: tests, unchanged: true } }
  - { step: push, requires: { step: review, route: approved, unchanged: true } }
steps:
  - { id: code, checkout: app }
  - id: work
    after: code
    repeat: { until: [{ step: tests }, { step: review, route: approved }], max: 5 }
    steps:
      - id: change
        agentId: role:coder
        mode: chat
        prompt: |
          {{task}}
          The last test failure, if any: {{$steps.tests.error}}
          The reviewer's last comment, if any: {{feedback.reason?}}
      - { id: tests, after: change, run: npm ci && npm test }
      - { id: review, after: tests, ask: "Push this change?", outputKey: feedback }
  - id: push
    after: work
    secrets: [GITHUB_TOKEN]
    run: |
      git add --all
      git diff --cached --quiet || git commit --message {{task}}
      git push origin HEAD:refs/heads/fix-{{$run.id}}
`;
