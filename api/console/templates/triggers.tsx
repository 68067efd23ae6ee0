import { CalendarClock, type LucideIcon, MousePointerClick, Webhook, Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import type { StoredTrigger } from '../../../machines/trigger.ts';
import { type Page, send } from '../client/request.ts';
import { useLive } from '../client/use-live.ts';
import { path } from '../navigation/address.ts';
import { CopyButton } from '../ui/copy-button.tsx';
import { Facts } from '../ui/facts.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Switch } from '../ui/switch.tsx';
import { When } from '../ui/time.tsx';
import type { Template } from './template.ts';

/** Only an admin is given a webhook's `url`. */
type Trigger = StoredTrigger & { url?: string };

const kinds = new Map<string, [name: string, icon: LucideIcon]>([
  ['manual', ['Manual', MousePointerClick]],
  ['schedule', ['Schedule', CalendarClock]],
  ['webhook', ['Webhook', Webhook]],
]);

export function Triggers({ template }: { template: Template }): ReactNode {
  const triggers = useLive<Page<Trigger>>(path`templates/${template.id}/triggers`, 5000);
  return (
    <section className="card triggers" aria-label="Triggers">
      <div className="toolbar">
        <h2>Triggers</h2>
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

function TriggerRow({ trigger, isTemplateOn }: { trigger: Trigger; isTemplateOn: boolean }): ReactNode {
  const { id, type, enabled, schedule, timezone = 'UTC', nextRunAt, url, events, match, problem } = trigger;
  const [name, Icon] = kinds.get(type) ?? [type, Zap];
  const facts = {
    When: schedule && `${schedule} (${timezone})`,
    'Next run': nextRunAt && (isTemplateOn ? <When at={nextRunAt} /> : 'none while the template is off'),
    Events: events?.join(', '),
    Match: match && JSON.stringify(match),
  };
  return (
    <li>
      <Icon />
      <div>
        <b>{name}</b>
        <Facts of={facts} />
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
