import { Webhook } from 'lucide-react';
import type { ReactNode } from 'react';
import { deliveryStatuses } from '../../../machines/trigger.ts';
import { hrefOf, useParam } from '../navigation/address.ts';
import { TemplateFilter } from '../templates/template-filter.tsx';
import { LinkButton } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { StatusFilter } from '../ui/status-filter.tsx';
import { DeliveryList } from './delivery-list.tsx';

export function DeliveriesPage(): ReactNode {
  const filter = { status: useParam('status'), templateId: useParam('template') };
  const none = (
    <Empty
      icon={Webhook}
      title={filter.status || filter.templateId ? 'No delivery fits these filters' : 'No deliveries yet'}
      action={<LinkButton href={hrefOf('templates')}>See the templates</LinkButton>}
    >
      Give a template a schedule, a webhook or an event under <code>on</code>, and what reaches it is listed here.
    </Empty>
  );
  return (
    <div className="page">
      <PageHeader title="Deliveries">What reached the triggers, and what came of it.</PageHeader>
      <section className="card" aria-label="Deliveries">
        <div className="toolbar">
          <StatusFilter statuses={deliveryStatuses} />
          <TemplateFilter />
        </div>
        <DeliveryList filter={filter} none={none} />
      </section>
    </div>
  );
}
