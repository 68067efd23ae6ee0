import type { ReactNode } from 'react';
import { send } from '../client/request.ts';
import { path } from '../navigation/address.ts';
import { Switch } from '../ui/switch.tsx';
import type { Template } from './template.ts';

export function TemplateSwitch({ template: { id, name, isEnabled } }: { template: Template }): ReactNode {
  return (
    <Switch
      label={`${name} is on`}
      isOn={isEnabled}
      turn={(on) => send('PATCH', path`templates/${id}`, { isEnabled: on })}
    />
  );
}
