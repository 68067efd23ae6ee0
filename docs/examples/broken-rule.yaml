# A rule catches a mistake that no successful run would show:
#
#   runchart check docs/examples/broken-rule.yaml
#
# "publish" has to wait for two branches, so its author made it a join. But a join runs once its sources have
# completed or been skipped, so a rejected release is published too, unsigned. Delete "kind: join" and the rule is proved.
id: release
rules:
  - { step: publish, requires: { step: decide, route: approved } }
steps:
  - { id: build, script: echo app-1.4.0.tgz, outputKey: archive }

  - { id: review, bodyKey: human.gate, prompt: "Release 1.4.0?", outputKey: answer }

  - id: decide
    after: review
    bodyKey: pipeline.condition
    extras: { switchKey: answer, cases: [approved, rejected] }

  - { id: sign, after: decide, route: approved, script: echo "signed", outputKey: signature }

  - id: publish
    after: [build, sign]
    kind: join
    script: echo "Published {{archive}}, {{signature}}"
    outputKey: outcome
