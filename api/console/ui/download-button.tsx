import { Download, LoaderCircle } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Refusal, request } from '../client/request.ts';
import { toasts } from '../shell/toasts.tsx';
import { IconButton } from './button.tsx';
import { download } from './download.ts';

/** Saves a route's response as a file, once all of it has come. A plain link would not do, since it cannot send a token. */
export function DownloadButton({ path, name, label }: { path: string; name: string; label: string }): ReactNode {
  const [isBusy, setBusy] = useState(false);
  const save = async (): Promise<void> => {
    if (isBusy) return;
    setBusy(true);
    try {
      download(name, [await (await request(path)).blob()]);
    } catch (error) {
      const reason = error instanceof Refusal ? error.message : 'The transfer broke off';
      toasts.trigger.shown({ tone: 'bad', text: `${name} was not downloaded. ${reason}` });
    }
    setBusy(false);
  };
  return <IconButton icon={isBusy ? LoaderCircle : Download} label={label} aria-busy={isBusy} onClick={save} />;
}
