import MarkdownToJsx from 'markdown-to-jsx/react';
import type { ComponentProps, ReactNode } from 'react';

function OutsideLink({ href = '', children }: ComponentProps<'a'>): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

/** An image is only named, because loading it would tell another site that the gate was opened. */
function NamedImage({ alt }: ComponentProps<'img'>): ReactNode {
  return `[image${alt ? `: ${alt}` : ''}]`;
}

const options = { disableParsingRawHTML: true, forceBlock: true, overrides: { a: OutsideLink, img: NamedImage } };

/** Renders text that an agent or a webhook may have written. HTML in it stays text. */
export function Markdown({ text }: { text: string }): ReactNode {
  return <MarkdownToJsx options={options}>{text}</MarkdownToJsx>;
}
