id: pr_merged_cleanup
name: Worktree cleanup
description: Removes the worktrees of finished pull requests and tickets and of deleted spaces, and each day the strays.
on:
  - manual
  - { event: PullRequestStatusChanged, match: { status: [merged, closed, approved] } }
  - { event: TicketCompleted }
  - { event: TicketCancelled }
  - { event: SpaceDeleted }
  - { schedule: "0 3 * * *" }

steps:
  # The event's data says what goes. With none, it makes records and disk agree.
  - { id: cleanup, bodyKey: repos.cleanup, outputKey: cleanup_summary, extras: { idempotent: false } }
