// Expressions are written in CEL (https://cel.dev). They are the conditions of `if` and `until`.
import type { CelEnv, CelResult, CelValue } from '@bufbuild/cel';
import { messageOf } from '../errors.ts';
import { type Json, type JsonObject, own } from '../json.ts';
import { didYouMean, show } from '../template/wording.ts';
import { CostMeter } from './cost.ts';
import { createEnvironment, type Evaluation } from './environment.ts';
import { type Expr, library } from './library.ts';
import { neededKeys, referencesIn, testedKeys } from './references.ts';
import { rewrite } from './rewrite.ts';
import { type ExpressionProblem, nodesOf, parseExpression } from './syntax.ts';
import { describeValue, toCel } from './values.ts';

export interface ExpressionValues {
  /** Returns the value of a top-level name: null for one that renders empty, and undefined for an unknown one. */
  read(name: string): Json | undefined;
  state(): JsonObject;
  input: JsonObject;
  steps(): JsonObject;
  run: JsonObject;
}

export interface ExpressionAnalysis {
  problem?: ExpressionProblem;
  /** The expression needs these dotted keys of the state or the input. A key that it tests with `has` is left out. */
  keys: string[];
  testedKeys: string[];
  steps: { id: string; field?: string; offset: number }[];
  /** The expression reads these fields of `run`. */
  run: { field: string; offset: number }[];
}

/** Finds what is wrong with an expression, and what it reads, without evaluating it. */
export function analyzeExpression(text: string): ExpressionAnalysis {
  const parsed = parseExpression(text);
  if (parsed.problem) return { problem: parsed.problem, keys: [], testedKeys: [], steps: [], run: [] };
  const references = referencesIn(parsed.root);
  const analysis: ExpressionAnalysis = {
    keys: neededKeys(references),
    testedKeys: testedKeys(references),
    steps: [],
    run: [],
  };
  for (const { path, start } of references) {
    const [name, first, second] = path;
    const offset = parsed.offsetOf(start);
    if (name === 'steps' && first !== undefined) analysis.steps.push({ id: first, field: second, offset });
    if (name === 'run' && first !== undefined) analysis.run.push({ field: first, offset });
  }
  for (const node of nodesOf(parsed.root)) {
    const message = callProblem(node);
    if (message) return { ...analysis, problem: { message, offset: parsed.offsetOf(node) } };
  }
  return analysis;
}

/** These are the functions of GitHub Actions, each with what to write here. */
const foreignFunctions: Readonly<Record<string, string>> = {
  always: 'A step that must always run belongs under finally',
  failure: 'A step for failures belongs under onFailure',
  cancelled: 'Put the step under onFailure, with if: run.status == "cancelled"',
  success: 'A step already runs only after those before it have succeeded',
  contains: 'Write text.contains("part"), or item in list',
  startsWith: 'Write text.startsWith("start")',
  endsWith: 'Write text.endsWith("end")',
};

function callProblem({ exprKind }: Expr): string | undefined {
  if (exprKind.case !== 'callExpr' || !/^[A-Za-z]/.test(exprKind.value.function)) return undefined;
  const { function: name, target } = exprKind.value;
  const remedy = target ? undefined : own(foreignFunctions, name);
  if (remedy) return `there is no function ${name}(). ${remedy}`;
  if (environment().funcs.find(name)) return undefined;
  const known = [...environment().funcs].map((func) => func.name);
  return `there is no function ${name}().${didYouMean(name, known)}`.replace(/\.$/, '');
}

/**
 * Evaluates a condition. It throws for an unknown key, a type mismatch or a result that is not a boolean, and the error
 * quotes the expression. The result depends on nothing but the arguments.
 */
export function evaluateCondition(text: string, values: ExpressionValues, meter = new CostMeter()): boolean {
  const known = new Map<string, CelValue>();
  const read = (name: string): CelValue => {
    if (!known.has(name)) known.set(name, toCel(valueOfName(name, values)));
    return known.get(name) ?? null;
  };
  try {
    evaluation = { meter, read };
    const result = programOf(text)();
    if (typeof result === 'boolean') return result;
    throw library().isCelError(result) ? result : new Error(`it must give true or false, not ${describeValue(result)}`);
  } catch (error) {
    throw new Error(`The expression \`${text.trim()}\` cannot be evaluated: ${reasonOf(error)}`);
  } finally {
    evaluation = undefined;
  }
}

function valueOfName(name: string, values: ExpressionValues): Json {
  if (name === 'state' || name === 'steps') return values[name]();
  if (name === 'input' || name === 'run') return values[name];
  const value = values.read(name);
  if (value !== undefined) return value;
  const hint = didYouMean(name, [...Object.keys(values.state()), ...Object.keys(values.input)]);
  throw new Error(`there is no key ${show(name)}.${hint}`);
}

function reasonOf(error: unknown): string {
  const overload = /^found no matching overload for '_?(.+?)_?' applied to '(.*)'$/;
  return messageOf(error).replace(overload, '$1 does not work on $2').replace(/\.$/, '');
}

// The library's functions are made once, and take no context. An evaluation is synchronous, so they can find it here.
let evaluation: Evaluation | undefined;
let created: CelEnv | undefined;

function environment(): CelEnv {
  created ??= createEnvironment(() => evaluation as Evaluation);
  return created;
}

const maxPrograms = 1000;
const programs = new Map<string, () => CelResult>();

function programOf(text: string): () => CelResult {
  const known = programs.get(text);
  if (known) return known;
  const parsed = parseExpression(text);
  if (parsed.problem) throw new Error(parsed.problem.message);
  rewrite(parsed.root);
  const program = library().plan(environment(), parsed.root);
  if (programs.size >= maxPrograms) programs.clear();
  programs.set(text, program);
  return program;
}
