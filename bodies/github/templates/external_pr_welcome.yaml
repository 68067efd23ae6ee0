id: external_pr_welcome
name: Pull request welcome
description: Greets the author of a new pull request.
isEnabled: false
on:
  # To greet only newcomers, add match: { author_association: [FIRST_TIMER, FIRST_TIME_CONTRIBUTOR, NONE] }
  - { event: ExternalPrDetected }
inputs:
  - { key: repo_owner, required: true }
  - { key: repo_name, required: true }
  - { key: pr_number, type: number, required: true }
  - { key: author, required: true }

steps:
  - id: greet
    bodyKey: github.request
    outputKey: greeting
    extras:
      route: POST /repos/{{repo_owner}}/{{repo_name}}/issues/{{pr_number}}/comments
      params:
        body: >-
          Thank you for this pull request, @{{author}}! A maintainer will look at it. It helps them if the description
          says why the change is needed and how you tested it.
      fields: [id, html_url]
      # After a crash, no greeting is better than two.
      idempotent: false
