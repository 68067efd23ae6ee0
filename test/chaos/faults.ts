import { setTimeout as sleep } from 'node:timers/promises';
import { now } from './clock.js';
import type { Fault } from './evidence.ts';
import type { FaultKind, Strike } from './fault-kinds.ts';
import type { Random } from './random.ts';

const POLL_MS = 15;
/** While there is no work to strike, a run is added this often. */
const IDLE_MS = 400;
const PATIENCE_MS = 180_000;
/** A fault that has no target yet is overtaken by any of this many that has one. */
const LOOKAHEAD = 8;

interface SaboteurOptions<System> {
  system: System;
  faultKinds: FaultKind<System>[];
  /** Whether a body is executing in the process of this name, or without a name, in any. */
  isExecuting(process?: string): boolean;
  random: Random;
  /** How many faults there will be. */
  count: number;
  /** Where each fault is written down. */
  faults: Fault[];
  /** Called when a fault has waited a while for a body to execute on its target. */
  onIdle(): void;
}

/** Faults on different targets overlap. A target recovers from one before it gets the next. */
export function createSaboteur<System>(options: SaboteurOptions<System>) {
  const { system, faultKinds, isExecuting, random, count, faults, onIdle } = options;
  const kinds = faultKinds.filter((kind) => kind.strikes(system).length > 0);
  // Each kind comes once before the weights apply, so that a short round has as many as it can.
  const due = kinds.slice(0, count);
  const nextKind = random.dealer(kinds.flatMap((kind) => Array<FaultKind<System>>(kind.weight).fill(kind)));
  const recovering = new Map<string, Promise<void>>();
  let failure: unknown;

  /** Waits until a fault that is due has a target that has recovered and is executing a body. */
  async function aim(choice: number) {
    const deadline = now() + PATIENCE_MS;
    for (let idleSince = now(); now() < deadline; await sleep(POLL_MS)) {
      if (failure) throw failure;
      let hasIdleTarget = false;
      for (const kind of due) {
        const free = kind.strikes(system).filter(({ target }) => !recovering.has(target));
        const busy = free.filter(({ process }) => isExecuting(process));
        if (busy.length > 0) return { kind, strike: busy[Math.floor(choice * busy.length)] };
        hasIdleTarget ||= free.length > 0;
      }
      if (hasIdleTarget && now() - idleSince < IDLE_MS) continue;
      if (hasIdleTarget) onIdle();
      idleSince = now();
    }
    throw new Error(`No body was executed for ${PATIENCE_MS / 1000} s`);
  }

  async function cause({ name, excusesNothing }: FaultKind<System>, strike: Strike, size: number) {
    const fault = { kind: name, excusesNothing, process: strike.process, from: now(), to: Number.POSITIVE_INFINITY };
    faults.push(fault);
    try {
      await strike.harm(size);
      fault.to = now();
      await strike.recover?.();
    } catch (error) {
      failure ??= error;
    }
    recovering.delete(strike.target);
  }

  return {
    /** Resolves as soon as the next fault has begun. */
    async strike() {
      while (due.length < Math.min(LOOKAHEAD, count - faults.length)) due.push(nextKind());
      const { kind, strike } = await aim(random.fraction());
      due.splice(due.indexOf(kind), 1);
      recovering.set(strike.target, cause(kind, strike, random.fraction()));
    },
    async recovered() {
      await Promise.all(recovering.values());
      if (failure) throw failure;
    },
  };
}
