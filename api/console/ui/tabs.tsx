import { type KeyboardEvent, type ReactNode, useId } from 'react';
import { useEntryState } from '../navigation/entry.ts';

export interface Tab {
  label: string;
  count?: number;
  content: ReactNode;
}

/** Tabs over one panel. Only the chosen tab's content is mounted. */
export function Tabs({ label, tabs }: { label: string; tabs: (Tab | false)[] }): ReactNode {
  const shown = tabs.filter((tab) => tab !== false);
  const [chosen, choose] = useEntryState<string | undefined>(`tab of ${label}`, undefined);
  const current = Math.max(
    0,
    shown.findIndex((tab) => tab.label === chosen),
  );
  const id = useId();

  const move = ({ key, currentTarget }: KeyboardEvent): void => {
    const wanted = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: -1 }[key];
    if (wanted === undefined) return;
    const index = (wanted + shown.length) % shown.length;
    choose(shown[index]?.label);
    (currentTarget.children[index] as HTMLElement).focus();
  };

  return (
    <>
      <div className="tabs" role="tablist" aria-label={label} onKeyDown={move}>
        {shown.map(({ label, count }, index) => (
          <button
            key={label}
            type="button"
            role="tab"
            id={`${id}-${index}`}
            aria-selected={index === current}
            aria-controls={id}
            tabIndex={index === current ? 0 : -1}
            onClick={() => choose(label)}
          >
            {label}
            {count ? <span className="tag">{count}</span> : null}
          </button>
        ))}
      </div>
      <div
        key={shown[current]?.label}
        className="tab-panel"
        role="tabpanel"
        id={id}
        aria-labelledby={`${id}-${current}`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
        tabIndex={0}
      >
        {shown[current]?.content}
      </div>
    </>
  );
}
