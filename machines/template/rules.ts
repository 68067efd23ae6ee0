import { compact, readList, readValue } from './fields.ts';
import { expectRoute, findStep, type StepsById } from './graph.ts';
import type { PipelineRule } from './model.ts';
import type { Report } from './report.ts';
import { ruleSchema } from './schema.ts';
import { at, type Written } from './written.ts';

/** Reads the template's rules and checks that the steps and routes that they name exist. It proves none of them. */
export function readRules(template: Written, byId: StepsById, templateReport: Report): PipelineRule[] {
  return readList(template, 'rules', templateReport).flatMap((written, index) => {
    const rule = readValue(ruleSchema, written, ['rules', index], templateReport);
    if (!rule) return [];
    const report = templateReport.about(`Rule ${index + 1}`);
    findStep({ id: rule.step, place: at(written, 'step') }, byId, report);
    const required = findStep({ id: rule.requires.step, place: at(written, 'requires', 'step') }, byId, report);

    const route = rule.requires.route?.toString();
    if (required && route !== undefined)
      expectRoute(required, { id: route, place: at(written, 'requires', 'route') }, report);
    return [{ step: rule.step, requires: compact({ ...rule.requires, route }) }];
  });
}
