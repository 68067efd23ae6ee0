export const script = (id: string, fields = {}) => ({ id, script: 'true', ...fields });

/** A router that chooses `yes` or `no`: by the input of its name, and `no` without it. */
export const choice = (id: string, fields = {}) => ({
  id,
  bodyKey: 'pipeline.condition',
  extras: { switchKey: id, cases: ['yes'], default: 'no', exact: true },
  ...fields,
});

/** Thirty routers whose choices all matter until the last has chosen, and then the join `tangled`. */
export function tangle() {
  const numbers = Array.from({ length: 30 }, (_, index) => index);
  return [
    ...numbers.map((n) => choice(`r${n}`, n > 0 ? { after: `r${n - 1}` } : {})),
    ...numbers.map((n) => script(`s${n}`, { after: [`r${n}`, 'r29'], route: 'yes' })),
    script('tangled', { kind: 'join', after: ['r29', ...numbers.map((n) => `s${n}`)] }),
  ];
}
