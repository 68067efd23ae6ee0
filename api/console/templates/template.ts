import type { PipelineDefinition } from '../../../machines/template/model.ts';
import type { Page } from '../client/request.ts';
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

export function templateHref(id: string, page?: 'run' | 'edit'): string {
  return hrefOf(path`templates/${id}` + (page ? `/${page}` : ''));
}

/** Returns the breadcrumbs for a page below a template's page, or without a template for that page itself. */
export function trailTo(template?: { id: string; name: string }): { label: string; href: string }[] {
  const own = template ? [{ label: template.name, href: templateHref(template.id) }] : [];
  return [{ label: 'Templates', href: hrefOf('templates') }, ...own];
}
