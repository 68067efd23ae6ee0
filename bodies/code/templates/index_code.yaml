id: index_code
name: Code index
description: Indexes a repository's symbols for agents to search. A librarian, if there is one, then describes its architecture.
maxParallelRuns: 1
on:
  - manual
  - { event: RepoAdded }
inputs:
  - { key: repo_id, label: Repository, type: repo, required: true }

steps:
  - { id: index, bodyKey: code.index }

  - { id: has_librarian, after: index, kind: router, bodyKey: conversation.hasAgent, agentId: "role:librarian" }

  - id: space
    after: has_librarian
    route: true
    bodyKey: messaging.createSpace
    repoIds: ["{{repo_id}}"]
    outputKey: space_id
    extras: { spaceName: "Architecture of {{repo_name}}" }

  - id: notes
    after: space
    agentId: role:librarian
    outputKey: architecture_notes
    extras: { spaceId: "{{space_id}}" }
    prompt: |
      Write architecture notes on {{repo_name}}, which is checked out in your folder, for an engineer who must change it
      tomorrow. Start from its README, its build files and its entry points. Its code index has just been built, so your
      tools can find definitions, callers and implementations.

      In about a page of Markdown, give: what it is for; its main parts and which depends on which; the way of one
      typical request or command through them; where data is kept; how it is built and tested; and what would surprise
      a newcomer. Name the file behind each claim, and say what you did not get to read.

  # Removes the checkout. The space keeps the notes.
  - { id: tidy, after: notes, bodyKey: repos.cleanup }
