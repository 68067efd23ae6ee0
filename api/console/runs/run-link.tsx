import type { ReactNode } from 'react';
import { asText, type JsonObject } from '../../../machines/json.ts';
import { hrefOf, path } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { shortId } from '../ui/figures.ts';

export function runHref(id: string): string {
  return hrefOf(path`runs/${id}`);
}

export function RunLink({ id, templateId }: { id: string; templateId?: string }): ReactNode {
  return (
    <Link className="run-link" href={runHref(id)}>
      {templateId && <b>{templateId} </b>}
      <code>{shortId(id)}</code>
    </Link>
  );
}

/** Formats the start of a run's input on one line, which tells the runs of one template apart. */
export function inputText(input: JsonObject): string {
  const pairs = Object.entries(input).map(([key, value]) => `${key}: ${asText(value).slice(0, 60)}`);
  return pairs.slice(0, 4).join(', ');
}
