import type { Notice } from '../core/notices.ts';

/** Slack refuses a section of more than 3,000 characters, and escaping can make a text five times as long. */
const maxCharacters = 590;
const wordJoiner = '\u2060';

/** Builds the body for an incoming webhook. The only markup in it is the link to the run. */
export function slackMessage({ text, url }: Notice): object {
  const characters = [...text.slice(0, 2 * maxCharacters + 2)];
  const plain = escapeMarkup(
    characters.length > maxCharacters ? `${characters.slice(0, maxCharacters).join('')}…` : text,
  );
  const links = url === null ? [] : [`<${escapeMarkup(url)}|Open the run>`];
  return {
    // Slack uses `text` in notifications, where it would make a link of a bare address and a mention of `@here`.
    text: [plain.replace(/@|:(?=\/\/)|\.(?=\p{L})/gu, `$&${wordJoiner}`), ...links].join('\n'),
    blocks: [
      { type: 'section', text: { type: 'plain_text', text: plain, emoji: false } },
      ...links.map((link) => ({ type: 'section', text: { type: 'mrkdwn', text: link, verbatim: true } })),
    ],
    unfurl_links: false,
  };
}

function escapeMarkup(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
