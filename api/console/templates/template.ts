import type { PipelineDefinition } from '../../../machines/template/model.ts';
import type { StoredTrigger } from '../../../machines/trigger.ts';
import { get, type Page } from '../client/request.ts';
import { type Live, useLive, useLiveList } from '../client/use-live.ts';
import { hrefOf, path, withQuery } from '../navigation/address.ts';

export interface Template extends PipelineDefinition {
  version: number;
  isEnabled: boolean;
}

/** Lists all templates. With `builtIn`, it lists only the built-in ones or only the others. */
export function useTemplates(builtIn?: boolean): Live<Page<Template>> {
  return useLiveList(withQuery('templates', { builtIn }), 15_000);
}

export function useTemplate(id: string): Live<Template> {
  return useLive(path`templates/${id}`, 5000);
}

/** Only an admin is given a webhook's `url`. */
export type Trigger = StoredTrigger & { url?: string };

/** `file` is the project's file that the server loads the template from. */
export interface Source {
  text: string;
  file?: string;
}

export function useTriggers(id: string, everyMs = 5000): Live<Page<Trigger>> {
  return useLive(path`templates/${id}/triggers`, everyMs);
}

export async function fetchTriggers(id: string): Promise<Trigger[]> {
  return (await get<Page<Trigger>>(path`templates/${id}/triggers`)).items;
}

/** Says why the console starts no run of this template, or gives undefined if it does. */
export function whyNoManualRun({ isEnabled }: Template, triggers: Trigger[] = []): string | undefined {
  if (!isEnabled) return 'This template is off, so it starts no run.';
  const manual = triggers.filter(({ type, event }) => type === 'manual' && event === undefined);
  const isOff = manual.length > 0 && !manual.some(({ enabled }) => enabled);
  return isOff ? 'The Manual trigger is off, so the console starts no run of this template.' : undefined;
}

export function templateHref(id: string, page?: 'run' | 'edit'): string {
  return hrefOf(path`templates/${id}` + (page ? `/${page}` : ''));
}

/** Returns the breadcrumbs for a page below a template's page, or without a template for that page itself. */
export function trailTo(template?: { id: string; name: string }): { label: string; href: string }[] {
  const own = template ? [{ label: template.name, href: templateHref(template.id) }] : [];
  return [{ label: 'Templates', href: hrefOf('templates') }, ...own];
}
