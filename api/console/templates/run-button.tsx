import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, LinkButton } from '../ui/button.tsx';
import { type Template, type Trigger, templateHref, whyNoManualRun } from './template.ts';

interface Props {
  template: Template;
  triggers: Trigger[] | undefined;
  tone?: 'primary';
  'aria-label'?: string;
}

/** Leads to the form that starts a run, unless a switch forbids that. */
export function RunButton({ template, triggers, ...look }: Props): ReactNode {
  const obstacle = whyNoManualRun(template, triggers);
  const common = { ...look, icon: Play, children: 'Run' };
  return obstacle ? (
    <Button {...common} lack={obstacle} />
  ) : (
    <LinkButton {...common} href={templateHref(template.id, 'run')} />
  );
}
