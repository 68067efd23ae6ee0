// A test path decides each `if`, `each` and `until` itself, because samples would rarely take an expression both ways.
import type { Items } from '../../machines/chart/items.ts';
import { messageOf } from '../../machines/errors.ts';
import { sampleOf } from '../../machines/json-schema.ts';
import type { Limits } from '../../machines/limits.ts';
import type { Decide } from '../../machines/paths/model.ts';
import type { Answer, Question } from '../../machines/paths/moves.ts';
import { type Each, listsOf } from '../../machines/template/model.ts';
import { failure } from '../../runtime/core/attempt-result.ts';
import { decisionFor, nextUndecided } from '../../runtime/core/decisions.ts';
import { type Evaluation, type Evaluator, standardEvaluator } from '../../runtime/core/evaluator.ts';
import type { RunIdentity } from '../../runtime/core/run.ts';
import type { TemplateVersion } from '../../runtime/core/template-version.ts';

/** This is thrown where the path has not answered a question. On an engine, it fails the step. */
class Unanswered extends Error {
  readonly question: Omit<Question, 'address'>;

  constructor(question: Omit<Question, 'address'>) {
    super(`The test path does not expect the "${question.field}" of "${question.step}" to be evaluated`);
    this.question = question;
  }
}

export class ScriptedEvaluator implements Evaluator {
  answers: readonly Answer[] = [];

  holds(_: string, evaluation: Evaluation, field: 'if' | 'until'): boolean {
    return this.#answerTo(field, evaluation) > 0;
  }

  /** Gives the first items of the real lists. Samples stand in where a placeholder holds too few. */
  itemsOf(each: Each, evaluation: Evaluation): Items {
    const count = this.#answerTo('each', evaluation);
    const last = listsOf(each).findLastIndex((list) => typeof list === 'string' || list.length > 1);
    return standardEvaluator.itemsOf(each, { ...evaluation, dryRun: true }).map(({ key, values }, index) => {
      const length = index === last ? count : Math.min(count, 1);
      return { key, values: Array.from({ length }, (_, at) => values[at] ?? sampleOf(undefined)) };
    });
  }

  #answerTo(field: Question['field'], { instance, view: { frame } }: Evaluation): number {
    const step = instance.step.id;
    const answer = this.answers.find((each) => each.field === field && each.step === step && each.frame === frame);
    if (!answer) throw new Unanswered({ field, step, frame });
    return answer.value;
  }
}

/** Lets the model of a template make the decisions that an engine would make. */
export function decideWith(template: TemplateVersion, limits: Limits): Decide {
  const lineage = { depth: 0, callers: [] };
  const run = { workspace: '', id: '', parentId: null, rootId: '', lineage, createdAt: 0 };
  const identity: RunIdentity = { ...run, template, warnings: [] };
  const evaluator = new ScriptedEvaluator();
  return (snapshot, answer) => {
    const decider = { identity, snapshot, limits, evaluator, warn() {}, charge() {} };
    const instance = nextUndecided(decider);
    if (!instance) return undefined;
    evaluator.answers = answer ? [answer] : [];
    try {
      return { ...decisionFor(decider, instance), frame: instance.frame };
    } catch (error) {
      if (!(error instanceof Unanswered))
        return { ...failure(instance.step.id, messageOf(error), false), frame: instance.frame };
      const { question } = error;
      return { ...question, address: template.chart.scopes.addressOf(question.frame, question.step) };
    }
  };
}
