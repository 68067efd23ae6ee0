# A rule catches a mistake that no successful run would show:
#
#   runchart check docs/examples/broken-rule.yaml
#
# "publish" has to wait for two branches, so its author made it a join. But a join runs once its sources have
# completed or been skipped, so a rejected release is published too, unsigned. Delete "kind: join" and the rule is proved.
id: release
rules:
  - { step: publish, requires: { step: review, route: approved } }
steps:
  - { id: build, run: echo app-1.4.0.tgz, outputKey: archive }

  - { id: review, ask: "Release 1.4.0?" }
  - { id: sign, after: review, run: echo "signed", outputKey: signature }
  - { id: shelve, after: review, route: rejected, run: echo "shelved" }

  - id: publish
    after: [build, sign]
    kind: join
    run: echo "Published {{archive}}, {{signature}}"
    outputKey: outcome
