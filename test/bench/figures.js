// Each file in growth/ is a case. It exports `measure(setting)`, which gets the setting of measure.js and gives a list
// of figures, `{title, value, unit, limit, detail}`. One that needs more than one database also exports `databases`.
import { cpuMs, median } from './timing.js';

export function rounded(value) {
  return value.toLocaleString('en-US', value >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

/** How many times longer the median of one list of times is than that of another. */
export function ratioFigure({ title, limit }, times, baseTimes) {
  const [ms, baseMs] = [median(times), median(baseTimes)];
  return { title, limit, value: ms / baseMs, unit: '×', detail: `${rounded(ms)} ms against ${rounded(baseMs)} ms` };
}

/** The same for costs from `stepCost`. The time is judged; the CPU is shown, since a slow disk can hide its growth. */
export function stepFigure(heading, ...sides) {
  const figure = ratioFigure(heading, ...sides.map((costs) => costs.map((cost) => cost.ms)));
  const cpu = ratioFigure(heading, ...sides.map((costs) => costs.map((cost) => cost.cpuMs)));
  return { ...figure, detail: `${figure.detail}; CPU ${cpu.detail}` };
}

export function reading() {
  return { ms: performance.now(), cpuMs: cpuMs() };
}

/** What each of the steps between two readings cost. */
export function stepCost(from, to, steps) {
  return { ms: (to.ms - from.ms) / steps, cpuMs: (to.cpuMs - from.cpuMs) / steps };
}
