import type { PipelineDefinition } from '../../../machines/template/model.ts';
import type { Page } from '../client/request.ts';
import { type Live, useLive, useLiveList } from '../client/use-live.ts';
import { hrefOf, path, withQuery } from '../navigation/address.ts';

export interface Template extends PipelineDefinition {
  version: number;
  isEnabled: boolean;
}

/** All of them, or with `builtIn` one of the two sorts. */
export function useTemplates(builtIn?: boolean): Live<Page<Template>> {
  return useLiveList(withQuery('templates', { builtIn }), 15_000);
}

export function useTemplate(id: string): Live<Template> {
  return useLive(path`templates/${id}`, 5000);
}

export function templateHref(id: string, page?: 'run' | 'edit'): string {
  return hrefOf(path`templates/${id}` + (page ? `/${page}` : ''));
}

/** The way to a page below a template's, or with no template to the template's own. */
export function trailTo(template?: { id: string; name: string }): { label: string; href: string }[] {
  const own = template ? [{ label: template.name, href: templateHref(template.id) }] : [];
  return [{ label: 'Templates', href: hrefOf('templates') }, ...own];
}
