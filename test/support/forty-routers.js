/**
 * 200 steps: forty stages in `series` or in `parallel`, each a router with two branches and a join, then a gate and a
 * step that a rule protects. The gate comes last, so that proving the rule takes a walk through all 2⁴⁰ paths' stages.
 */
export function fortyRouters(arrangement) {
  const stages = Array.from({ length: 40 }, (_, index) => {
    const [probe, router, left, right, join] = ['probe', 'router', 'left', 'right', 'join'].map(
      (name) => `${name}${index}`,
    );
    const after = arrangement === 'series' && index > 0 ? `join${index - 1}` : 'start';
    const hasProbe = index >= 6;
    const extras = hasProbe
      ? { switchKey: probe, cases: ['left', 'right'] }
      : { switchKey: 'side', cases: ['left', 'right'] };
    return [
      ...(hasProbe ? [{ id: probe, after, script: 'echo left', outputKey: probe }] : []),
      { id: router, after: hasProbe ? probe : after, bodyKey: 'pipeline.condition', extras },
      { id: left, after: router, route: 'left', script: 'true', outputKey: left },
      { id: right, after: router, route: 'right', script: 'true', outputKey: right, continueOnFail: true },
      { id: join, kind: 'join', after: [left, right], script: `echo {{${left}}} {{${right}}}` },
    ];
  });
  const joins = stages.map((stage) => stage.at(-1).id);
  return {
    id: 'forty_routers',
    inputs: [{ key: 'side', required: true }],
    rules: [{ step: 'publish', requires: { step: 'decide', route: 'approved' } }],
    steps: [
      { id: 'start', kind: 'trigger' },
      ...stages.flat(),
      { id: 'ask', after: arrangement === 'series' ? joins.at(-1) : joins, bodyKey: 'human.gate', outputKey: 'answer' },
      {
        id: 'decide',
        after: 'ask',
        bodyKey: 'pipeline.condition',
        extras: { switchKey: 'answer', cases: ['approved', 'rejected'] },
      },
      { id: 'publish', after: 'decide', route: 'approved', script: 'true' },
      { id: 'shelve', after: 'decide', route: 'rejected', script: 'true' },
      { id: 'end', kind: 'terminal', after: ['publish', 'shelve'] },
    ],
  };
}
