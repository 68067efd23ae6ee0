import { createHash } from 'node:crypto';

export type Random = ReturnType<typeof seeded>;

/** Each name is a stream of its own, so that timing cannot change which choice goes to whom. */
export function seeded(name: string) {
  let drawn = 0;
  const fraction = () => createHash('sha256').update(`${name}#${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (low: number, high: number) => low + Math.floor(fraction() * (high - low));

  /** Deals from a deck that is shuffled anew when it runs out, so that even a short round sees every card. */
  function dealer<Card>(deck: Card[]) {
    let left: Card[] = [];
    return () => {
      if (left.length === 0) left = [...deck];
      return left.splice(between(0, left.length), 1)[0];
    };
  }

  return { fraction, between, dealer, fork: (branch: string) => seeded(`${name}/${branch}`) };
}
