# Writes the last day's commits to reports/<date>.md, every night and whenever its webhook is called.
# Put it among a project's templates, and start `runchart serve` with REPORT_HOOK_SECRET set.
# `runchart templates triggers nightly-report` shows the next night and the webhook's path.
id: nightly-report
cwd: .
maxParallelRuns: 1
on:
  - manual
  - { schedule: "30 2 * * *", timezone: Europe/Paris }
  - { webhook: true, secretEnv: REPORT_HOOK_SECRET }
inputs:
  - { key: since, defaultValue: 24 hours ago }
steps:
  - id: commits
    run: git log --since={{since}} --format='- %s (%an)'
    outputKey: commits

  - id: totals
    run: |
      git log --since={{since}} --format= --numstat |
        awk '{ added += $1; removed += $2 } END { printf "%d lines added, %d removed", added, removed }'
    outputKey: totals

  - id: write
    after: [commits, totals]
    run: |
      mkdir -p reports
      file=reports/$(date +%F).md
      cat > "$file" <<END
      # Since {{since}}: {{totals}}

      {{commits}}
      END
      echo "$file"
    outputKey: report
