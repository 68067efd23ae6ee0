import './editor.css';
import { Download, Play, Save } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import type { Issue } from '../../../machines/template/issue.ts';
import { useLack } from '../client/caller.ts';
import { useAction } from '../client/use-action.ts';
import { useSource } from '../client/use-live.ts';
import { LazyGraph } from '../graph/lazy-graph.tsx';
import { navigate } from '../navigation/address.ts';
import { toasts } from '../shell/toasts.tsx';
import { templateHref, trailTo } from '../templates/template.ts';
import { Button, IconButton, LinkButton } from '../ui/button.tsx';
import { download } from '../ui/download.ts';
import { Notice } from '../ui/notice.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { CodeEditor, type CodeEditorHandle } from './code-editor.tsx';
import { paintFinding } from './finding-path.ts';
import { Findings } from './findings.tsx';
import { saveTemplate, storedText } from './save.ts';
import { type EditedTemplate, useCheck } from './use-check.ts';
import { useDraft } from './use-draft.ts';
import { useTemplateSchema } from './use-template-schema.ts';

interface Props {
  template?: EditedTemplate;
  source: string;
  /** This is the project's file that the template comes from. */
  file?: string;
}

/** A template's text beside its graph. Without `template`, it is a new one. */
export function Editor({ template, source, file }: Props): ReactNode {
  const lack = useLack('admin');
  const draft = useDraft(template?.id, source);
  const check = useCheck(lack ? undefined : draft.text, template, draft.base);
  const schema = useTemplateSchema();
  const { isBusy, error, isUncertain, clearError, perform } = useAction();
  const discarding = useAction('Your changes were not discarded');
  const code = useRef<CodeEditorHandle>(null);

  // Someone else may save or delete the template meanwhile. A reading is forgotten once this editor has a new base.
  const latest = useSource<string | null>(
    draft.base,
    async (signal, give) => template && give(await storedText(template.id, signal)),
    5000,
  ).value;
  const isDeleted = latest === null;
  const isOutdated = typeof latest === 'string' && latest !== draft.base;
  const reset = (text: string): void => {
    clearError();
    draft.reset(text);
    code.current?.replace(text);
  };
  const follow = useEffectEvent(reset);
  useEffect(() => {
    if (isOutdated && (!draft.isChanged || latest === draft.text)) follow(latest);
  }, [isOutdated, latest, draft.isChanged, draft.text]);
  const discard = (): Promise<void> =>
    discarding.perform(async () => reset(template ? ((await storedText(template.id)) ?? draft.base) : source));

  const [line, setLine] = useState(0);
  const [picked, setPicked] = useState<Issue>();
  const onLine = check.issues?.filter((issue) => issue.line === line) ?? [];
  const finding = picked && check.issues?.includes(picked) ? picked : onLine[0];
  const paint = useMemo(
    () => finding && check.drawing && paintFinding(check.drawing, finding),
    [finding, check.drawing],
  );
  const pick = (issue: Issue): void => {
    code.current?.goTo(issue);
    setPicked(issue);
  };

  const save = (): Promise<void> =>
    perform(async () => {
      const saved = await saveTemplate(template?.id, draft.text, draft.base);
      if (!saved) return;
      draft.markSaved(draft.text);
      toasts.trigger.shown({ tone: 'good', text: `Saved ${saved.id} as version ${saved.version}` });
      if (!template) navigate(templateHref(saved.id, 'edit'), { replace: true });
    });

  const actions = (
    <>
      <IconButton
        icon={Download}
        label="Download the text"
        onClick={() => download(`${template?.id ?? 'template'}.yaml`, [draft.text])}
      />
      {draft.isChanged && (
        <Button disabled={discarding.isBusy} onClick={discard}>
          Discard changes
        </Button>
      )}
      {template && !draft.isChanged && !isDeleted && (
        <LinkButton icon={Play} href={templateHref(template.id, 'run')}>
          Run
        </LinkButton>
      )}
      <Button
        tone="primary"
        icon={Save}
        lack={lack}
        disabled={isBusy || (template && !draft.isChanged && !isDeleted)}
        onClick={save}
      >
        Save
      </Button>
    </>
  );

  return (
    <div className="page full">
      <PageHeader
        title={template ? (lack ? 'Source' : 'Edit') : 'New template'}
        trail={trailTo(template)}
        badges={draft.isChanged && <span className="tag">Unsaved</span>}
        actions={actions}
      />
      {draft.wasRestored && <Notice tone="busy">These are changes that you made earlier and did not save.</Notice>}
      {file && !lack && (
        <Notice tone="wait">
          This template comes from {file}. To keep a change, make it in that file: what you save here is lost when the
          file changes or the server restarts.
        </Notice>
      )}
      {isDeleted && <Notice tone="wait">This template has been deleted. Saving would make it again.</Notice>}
      {isOutdated && draft.isChanged && (
        <Notice tone="wait">
          Someone has saved this template since you began. Discard your changes to see their text.
        </Notice>
      )}
      {error && <Notice tone="bad">{isUncertain ? error : `Not saved. ${error}`}</Notice>}
      <div className="halves">
        <section className="card pane" aria-label="Text">
          <CodeEditor
            ref={code}
            initial={draft.text}
            isReadOnly={!!lack}
            issues={check.isCurrent ? check.issues : undefined}
            schema={schema}
            onChange={(text) => {
              clearError();
              draft.change(text);
            }}
            onLine={(line) => {
              setLine(line);
              setPicked(undefined);
            }}
            onSave={save}
          />
        </section>
        <section className="card pane" aria-label="Graph and findings">
          {check.drawing ? (
            <LazyGraph template={check.drawing} paint={paint} focus={finding?.stepId} />
          ) : (
            <p className="none no-graph">The graph appears once the text is a valid template.</p>
          )}
          {check.drawing && check.isGraphOld && <p className="old-graph">The graph is that of the last valid text.</p>}
          {lack ? (
            <p className="none">{lack}, so you can only read this.</p>
          ) : (
            <Findings
              issues={check.issues}
              effects={check.effects.filter(({ code }) => code !== 'file-owned' || !file)}
              isPending={check.isPending}
              current={finding}
              onPick={pick}
            />
          )}
        </section>
      </div>
    </div>
  );
}
