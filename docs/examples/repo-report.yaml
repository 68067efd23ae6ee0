# Reports on the git repository that you stand in:
#
#   runchart run docs/examples/repo-report.yaml
#
# Four steps measure it in parallel, two conditions look at the working tree, and a join writes the report.
id: repo-report
name: Repository report
cwd: .
steps:
  - id: locate
    run: git rev-parse --show-toplevel
    outputKey: repository

  - id: count-commits
    after: locate
    # With --ignore-missing, a repository that has no commit yet counts 0.
    run: git rev-list --count --ignore-missing HEAD --
    extras: { parse: json }
    outputKey: commits

  - id: count-files
    after: locate
    run: git -C {{repository}} ls-files --deduplicate | wc -l
    extras: { parse: json }
    outputKey: files

  - id: count-lines
    after: locate
    # git grep prints "path:count" for each tracked text file, and exits with 1 when there is none.
    run: |
      { git -C {{repository}} grep --no-color -I -c '' || [ $? = 1 ]; } |
        awk -F: '{ lines += $NF } END { printf "%.0f\n", lines }'
    extras: { parse: json }
    outputKey: lines

  - id: count-changes
    after: locate
    run: git status --porcelain --untracked-files=all | wc -l
    extras: { parse: json }
    outputKey: uncommitted

  - id: first-changes
    after: count-changes
    if: uncommitted > 0
    run: git -C {{repository}} status --porcelain --untracked-files=all | sed -n 1,5p | paste -s -d , -
    outputKey: first_changes

  - id: last-commit
    after: count-changes
    if: uncommitted == 0
    run: git log -1 --ignore-missing --no-show-signature --format='%h %s' HEAD --
    outputKey: last_commit

  # A join starts once each of its sources has completed or been skipped. The skipped one's output is empty text.
  - id: report
    kind: join
    after: [count-commits, count-files, count-lines, first-changes, last-commit]
    run: |
      echo "$(basename {{repository}}): {{commits}} commits, {{files}} tracked files, {{lines}} lines of text"
      if [ -n {{first_changes}} ]; then
        echo "Files not committed: {{uncommitted}}, starting with {{first_changes}}"
      else
        echo "Nothing to commit since {{last_commit}}"
      fi
    outputKey: report
