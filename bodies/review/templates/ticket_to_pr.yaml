id: ticket_to_pr
name: Ticket to pull request
description: An agent implements a ticket on its own branch, which becomes a draft pull request with a self-review.
isEnabled: false
on:
  - manual
  - { event: TicketAssigned }
inputs:
  - { key: repo_id, label: Repository, type: repo, required: true }
  - { key: ticket_id, label: Ticket, required: true }
  - { key: ticket_title, label: Title, required: true }
  - { key: ticket_body, label: Description, type: multiline }
  # For runs that a ticket starts, give this a defaultValue.
  - key: test_command
    label: Test command
    placeholder: npm ci && npm test
    helpText: Runs in bash on the agent's commit. Nothing is pushed unless it succeeds.
cwd: "{{repo_local_path}}"

steps:
  - id: space
    bodyKey: messaging.createSpace
    repoIds: ["{{repo_id}}"]
    extras: { mode: chat, spaceName: "{{ticket_title}}" }

  # A placeholder reaches bash as data, so no title or id can become a command.
  - id: branch
    after: space
    outputKey: base_ref
    script: |
      set -e
      [ -n {{repo_full_name}} ] || { echo "Give the repository {{repo_id}} a fullName, such as acme/app" >&2; exit 1; }
      branch=agent/{{ticket_id}}
      # Start from the default branch, and not from work in progress in the registered checkout.
      base=$(git symbolic-ref --quiet refs/remotes/origin/HEAD || git -C {{$trigger.repo_local_path}} symbolic-ref HEAD)
      git show-ref --quiet --verify "refs/heads/$branch" || git branch --no-track "$branch" "$base"
      # An earlier run's space may still have the branch checked out.
      git switch --quiet "$branch" || git switch --quiet --detach "$branch"

      # GITHUB_TOKEN is offered to GitHub's host alone. SSH keys and your own credential helpers work as usual.
      host=${GITHUB_API_URL:-https://api.github.com}
      host=${host%/api/v3*}
      helper='!f() { [ -z "$GITHUB_TOKEN" ] || printf "username=x-access-token\npassword=%s\n" "$GITHUB_TOKEN"; }; f'
      remote() { GIT_TERMINAL_PROMPT=0 git -c "credential.${host/:\/\/api./://}.helper=$helper" "$@"; }
      # Build on what earlier runs and people have pushed. Commits that are only local stay on the local branch.
      pushed=$(remote ls-remote origin "refs/heads/$branch")
      pushed=${pushed%%[[:space:]]*}
      if [ -n "$pushed" ]; then
        remote fetch --quiet --no-tags origin "$pushed" >&2
        git merge --quiet --ff-only "$pushed" >&2 || git switch --quiet --detach "$pushed"
      fi
      echo "$base"

  - id: implement
    after: branch
    agentId: role:coder
    outputKey: implementation
    extras: { conversationTitle: Implementation }
    prompt: |
      Implement the ticket below in your folder, which is a checkout of {{repo_full_name}} made for it.

      Read the project's notes for contributors and the code nearby, and follow their conventions. Make the smallest
      change that solves the whole ticket. Add a test that fails without it, and run the project's tests and linter.
      Never weaken a test to make it pass. Do not switch branches or push. All that you leave in the folder is committed
      and published, so remove scratch files. If the ticket cannot be done as written, change nothing and say why.

      Your answer becomes the description of the pull request. Say in Markdown what you changed and why, what you ran
      and with what result, and what you assumed or left undone.

      # {{ticket_title}}

      {{ticket_body}}

  - id: commit
    after: implement
    outputKey: commit_sha
    run: |
      git add --all
      git config user.email >/dev/null || identity=(-c user.name=Runchart -c user.email=runchart@localhost)
      git diff --cached --quiet || git "${identity[@]}" commit --quiet --file=- <<<{{ticket_title}} >&2
      if git diff --quiet {{base_ref}}...HEAD; then
        echo "The agent changed nothing. It said: {{implementation}}" >&2
        exit 1
      fi
      git rev-parse HEAD

  - id: test
    after: commit
    outputKey: test_result
    timeoutMs: 1h
    script: |
      command={{test_command?}}
      if [ -z "$command" ]; then echo "The pipeline ran no tests, because it was given no test command."; exit; fi
      # The agent wrote the code that runs here, so it does not get the token.
      env -u GITHUB_TOKEN bash -e -o pipefail -c "$command" >&2 || exit
      echo "The pipeline's test command passed on {{commit_sha}}."

  - id: push
    after: test
    outputKey: base_branch
    script: |
      set -e
      # GITHUB_TOKEN is offered to GitHub's host alone. SSH keys and your own credential helpers work as usual.
      host=${GITHUB_API_URL:-https://api.github.com}
      host=${host%/api/v3*}
      helper='!f() { [ -z "$GITHUB_TOKEN" ] || printf "username=x-access-token\npassword=%s\n" "$GITHUB_TOKEN"; }; f'
      GIT_TERMINAL_PROMPT=0 git -c "credential.${host/:\/\/api./://}.helper=$helper" \
        push --quiet origin {{commit_sha}}:refs/heads/agent/{{ticket_id}} >&2
      base={{base_ref}}
      base=${base#refs/heads/}
      echo "${base#refs/remotes/origin/}"

  # GitHub allows one open pull request per branch. If an earlier run opened it, the push has updated it.
  - id: find_pr
    after: push
    bodyKey: github.request
    outputKey: open_prs
    extras:
      route: GET /repos/{{repo_full_name}}/pulls
      params: { state: open, head: "{{repo_owner}}:agent/{{ticket_id}}" }
      fields: [number]

  - id: has_pr
    after: find_pr
    bodyKey: pipeline.condition
    extras: { left: "{{open_prs.0.number}}", op: exists }

  - id: reuse_pr
    after: has_pr
    route: true
    bodyKey: github.request
    outputKey: pull_request
    extras:
      route: GET /repos/{{repo_full_name}}/pulls/{{open_prs.0.number}}
      fields: [number, html_url]

  - id: open_pr
    after: has_pr
    route: false
    bodyKey: github.request
    outputKey: pull_request
    extras:
      route: POST /repos/{{repo_full_name}}/pulls
      params:
        draft: true
        title: "{{ticket_title}}"
        head: agent/{{ticket_id}}
        base: "{{base_branch}}"
        body: |
          {{implementation}}

          {{test_result}}

          An agent wrote this for the ticket {{ticket_id}}. {{ticket_url?}}
      fields: [number, html_url]

  # prReview.comment reads the keys pr_number and pr_head_sha.
  - id: number
    kind: join
    after: [reuse_pr, open_pr]
    run: echo {{pull_request.number}}
    outputKey: pr_number
    extras: { parse: json }
  - { id: head, after: number, run: "echo {{commit_sha}}", outputKey: pr_head_sha }

  - id: self_review
    after: test
    agentId: role:coder
    sandbox: auto
    outputKey: consolidated_findings
    extras: { conversationTitle: Self-review }
    prompt: |
      Review the change in your folder as if someone else had written it: git diff {{base_ref}}...{{commit_sha}}
      Change nothing, since it is being pushed now. Does it solve all of the ticket below, and do nothing else? Look for
      wrong logic, unhandled errors, leftovers, and behaviour that no test covers.

      Your answer is posted on the pull request as it is. Give only Markdown: each problem with its file and line, then
      where a person should look hardest.

      # {{ticket_title}}

      {{ticket_body}}

  - { id: comment, kind: join, after: [head, self_review], bodyKey: prReview.comment }
