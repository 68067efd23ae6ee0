import { compact, readList, readValue } from './fields.ts';
import { expectRouter, findStep, type StepsById } from './graph.ts';
import type { PipelineRule } from './model.ts';
import type { Report } from './report.ts';
import { ruleSchema } from './schema.ts';
import { didYouMean, listOf, show } from './wording.ts';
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
    const place = at(written, 'requires', 'route');
    if (required && route !== undefined && expectRouter(required, { id: route, place }, report)) {
      const { routes = [], step } = required;
      if (routes.length > 0 && !routes.includes(route)) {
        const message = `${show(step.id)} chooses ${listOf(routes.map(show), 'or')}, never ${show(route)}.`;
        report.error('bad-route', message + didYouMean(route, routes), place);
      }
    }
    return [{ step: rule.step, requires: compact({ step: rule.requires.step, route }) }];
  });
}
