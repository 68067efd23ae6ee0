import { CalendarClock, History, type LucideIcon, MousePointerClick, Webhook, Zap } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { useLack } from '../client/caller.ts';
import { type Page, send } from '../client/request.ts';
import type { Live } from '../client/use-live.ts';
import { path } from '../navigation/address.ts';
import { Button } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy-button.tsx';
import { Facts } from '../ui/facts.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Switch } from '../ui/switch.tsx';
import { NextRun } from './next-run.tsx';
import type { Template, Trigger } from './template.ts';

const BackfillDialog = lazy(async () => ({ default: (await import('./backfill-dialog.tsx')).BackfillDialog }));

const kinds = new Map<string, [name: string, icon: LucideIcon]>([
  ['manual', ['Manual', MousePointerClick]],
  ['schedule', ['Schedule', CalendarClock]],
  ['webhook', ['Webhook', Webhook]],
]);

export function Triggers({ template, triggers }: { template: Template; triggers: Live<Page<Trigger>> }): ReactNode {
  return (
    <section className="card triggers" aria-label="Triggers">
      <div className="toolbar">
        <h2>Triggers</h2>
        <Backfill template={template} triggers={triggers.value?.items ?? []} />
      </div>
      <Loaded live={triggers}>
        {({ items }) => (
          <ul>
            {items.map((trigger) => (
              <TriggerRow key={trigger.id} trigger={trigger} isTemplateOn={template.isEnabled} />
            ))}
          </ul>
        )}
      </Loaded>
    </section>
  );
}

function Backfill({ template, triggers }: { template: Template; triggers: Trigger[] }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const lack = useLack('run');
  if (!triggers.some(({ schedule }) => schedule)) return null;
  const schedules = triggers.filter(({ schedule, enabled }) => schedule && enabled);
  const obstacle =
    (!template.isEnabled && 'The template is off') ||
    (schedules.length === 0 && 'No schedule is on') ||
    (schedules.some(({ schedule }) => schedule?.startsWith('every:')) && 'Only a cron schedule has known past times');
  return (
    <>
      <Button icon={History} lack={lack ?? (obstacle || undefined)} onClick={() => setOpen(true)}>
        Backfill
      </Button>
      <Suspense>
        {isOpen && <BackfillDialog templateId={template.id} schedules={schedules} onClose={() => setOpen(false)} />}
      </Suspense>
    </>
  );
}

function TriggerRow({ trigger, isTemplateOn }: { trigger: Trigger; isTemplateOn: boolean }): ReactNode {
  const { id, entryId, type, enabled, schedule, timezone = 'UTC', nextRunAt, url, events, match, problem } = trigger;
  const [kind, Icon] = kinds.get(type) ?? [type, Zap];
  const name = entryId === undefined ? kind : `${kind} (${entryId})`;
  const facts = {
    When: schedule && `${schedule} (${timezone})`,
    'Next run':
      nextRunAt && (isTemplateOn ? <NextRun at={nextRunAt} timezone={timezone} /> : 'none while the template is off'),
    Events: events?.join(', '),
    Match: match && JSON.stringify(match),
    If: trigger.if,
  };
  return (
    <li>
      <Icon />
      <div>
        <b>{name}</b>
        <Facts of={facts} />
        {type === 'manual' && !enabled && (
          <p className="muted">The console starts no run. The API and the command line still can.</p>
        )}
        {url && (
          <details>
            <summary>Its address, which is a secret</summary>
            <span className="mono">{url}</span> <CopyButton text={url} what="the address" />
          </details>
        )}
        {problem && <p className="error">{problem}</p>}
      </div>
      <Switch
        label={`The trigger ${name} is on`}
        isOn={enabled}
        turn={(on) => send('PATCH', path`triggers/${id}`, { enabled: on })}
      />
    </li>
  );
}
