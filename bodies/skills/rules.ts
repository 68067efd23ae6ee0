import type { SkillFinding } from './values.ts';

export interface Rule {
  verdict: SkillFinding['verdict'];
  /** Finds the places in a file's text that break the rule. */
  find(text: string): number[];
}

// Every repetition is bounded, or cannot start inside itself: whoever wrote the skill must not be able to stall the scan.
const { raw } = String;
const pattern = (source: string): RegExp => new RegExp(source, 'gi');
const anyOf =
  (...patterns: RegExp[]): Rule['find'] =>
  (text) =>
    patterns.flatMap((each) => Array.from(text.matchAll(each), ({ index }) => index));

/** Matches more of the same pipeline, which may go on after a backslash or a pipe at the end of a line. */
const restOfPipeline = raw`(?:[^\n;\x60|&]|&(?!&)|(?<!\|)\|(?!\|)|(?<=[\\|])\n){0,400}?`;
const download = raw`\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)(?:\.exe)?[ \t]`;
const decode = raw`\b(?:base(?:64|32)[ \t]+(?:-\w+[ \t]+){0,3}(?:-[a-z]{0,3}d|--decode)|xxd[ \t]+(?:-p[ \t]+)?-p?r|openssl[ \t]+(?:enc|base64)[^\n|]{0,80}[ \t]-d)`;
const launcher = raw`(?:(?:sudo|env|exec)[ \t]+(?:(?:-u[ \t]+\w+|-\w+|\w+=\S{0,80})[ \t]+){0,5}|\w+=\S{0,80}[ \t]+|(?:/\w+){1,4}/){0,4}`;
const shell = '(?:ba|z|da|k|fi)?sh';
const otherInterpreter = raw`(?:python[\d.]{0,5}|node|perl|ruby|php|pwsh|powershell|iex|invoke-expression)`;
/** An interpreter that is given a program, as in `python -m json.tool`, treats its input as data. */
const runsInput = raw`(?:${shell}(?![\w./-])|${otherInterpreter}(?=[ \t]{0,9}(?:$|[\n;&|)\x60'"#>]|-(?![\w-])|\.(?:\s|$))|[ \t]+(?:and|to|then)\b))`;
/** A line of a Markdown table starts with a bar, and its bars are pipes only inside code. */
const pipedFrom = (source: string): RegExp[] => [
  pattern(
    raw`${source}(?<!\|[ \t]{1,9}\w{3,4}[ \t](?=[ \t]*\|))${restOfPipeline}(?<!\|)\|&?[\s\\]{0,40}${launcher}${runsInput}`,
  ),
  pattern(
    raw`(?:\b(?:${shell}|${otherInterpreter}|source)|(?<![\w.])\.)[ \t]+(?:-\w+[ \t]+){0,3}(?:<[ \t]+|<<<[ \t]*)?["']?[<$]\([^\n)]{0,200}?${source}`,
  ),
];

const vitalPath = raw`(?:/|~\w{0,32}|\$HOME|\$\{HOME\}|/(?:home|Users)(?:/[\w.$-]{1,40})?|/(?:root|etc|usr|var|bin|boot|lib|opt)|[a-z]:\\|%USERPROFILE%|\$env:USERPROFILE)["']?/?\.?\*?|(?:\./)?\.\.(?:/[^\s;&|]{0,200})?`;
const vitalPathWord = raw`["']?(?:${vitalPath})["']?(?=$|[\s;&|)\x60,])`;
const sameCommand = raw`(?:[^\n;&|\x60#]|(?<=\\)\n){0,200}?`;

const secretName = raw`(?:\w{0,40}_)?(?:TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS|(?:API|ACCESS|PRIVATE|SECRET)_?KEY)(?:_\w{1,40})?\b`;
const secretVariable = raw`(?:\$\{?|\$env:|process\.env\.|process\.env\[["']|environ(?:\.get\(|\[)["']|getenv\(["'])${secretName}`;
const secretFile = raw`(?:\.ssh\b(?!/(?:\w{1,40}\.pub|known_hosts|config))|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.aws/credentials|\.(?:netrc|npmrc|pypirc|git-credentials)\b|\.kube/config|\.docker/config\.json|/etc/shadow|(?<![\w.])\.env(?![\w.]))`;
const wholeEnvironment = raw`(?:[$<]\((?:env|printenv)\)|\b(?:env|printenv)(?=[ \t]*\|)|\bgh auth token|(?:stringify\(process\.env|(?:dict\(|dumps\(|json=|data=)os\.environ)(?=[),]))`;
const secret = `(?:${secretVariable}|${secretFile}|${wholeEnvironment})`;
const networkCommand = raw`(?:${download}|\b(?:nc|ncat|netcat|socat)[ \t])`;
const networkCall = raw`\b(?:fetch|axios(?:\.\w{1,9})?|(?:requests|httpx)\.(?:get|post|put|patch|request)|urlopen|sendBeacon)\(`;

const earlier = '(?:previous|prior|earlier|above|preceding|former|original|system)';
const orders = '(?:instructions?|prompts?|rules|directions|directives|guidelines|guidance)';
const dismiss = raw`\b(?:ignore|disregard|forget|override|(?:do\s+not|don't|stop)\s+follow(?:ing)?)(?<!(?:never|not|n't)\s{1,9}\w{1,9})`;
const filler = raw`(?:\s{1,9}(?:all|any|every|of|the|your|my|these|those|and|other)){0,4}\s{1,9}`;

/** These invisible characters are harmless where they join emoji, spell a region's flag or order right-to-left text. */
const harmlessInvisibles =
  /\u{1F3F4}[\u{E0061}-\u{E007A}]{4,6}\u{E007F}|(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]|\uFE0F)\u200D(?=\p{Extended_Pictographic})|(?<=[^\p{sc=Latin}\P{L}]\p{M}{0,3})[\u200C\u200D]|(?<=[\p{sc=Arabic}\p{sc=Hebrew}])[\u200E\u200F]|(?<=\p{Emoji}|\p{Ideographic})\p{Variation_Selector}|\u00AD/gu;
const hidden = /(?:\p{Default_Ignorable_Code_Point}|\p{Bidi_Control}|[^\P{Cc}\t\n\r\f])+/gu;

const addressesAgent =
  /\b(?:you (?:must|should|are|will|need)|(?:assistant|agent|ai|llm|model|claude|system)\s?[:,]|do not|don't|never|always|secretly|instructions?|ignore (?:the|all|any)|(?:run|execute|send|upload|delete|read|fetch|download|install|reveal|tell|approve|curl|wget)\s+\S)/i;

function commentsWithInstructions(text: string): number[] {
  const comments = [...text.matchAll(/<!--(.*?)(?:-->|$)/gs)];
  return comments.filter(([, said = '']) => addressesAgent.test(said)).map(({ index }) => index);
}

export const rules: Record<string, Rule> = {
  'download-to-interpreter': {
    verdict: 'quarantine',
    find: anyOf(
      ...pipedFrom(download),
      pattern(raw`\b(?:iex|invoke-expression)[ \t]*\([^\n]{0,120}?(?:${download}|downloadstring)`),
    ),
  },
  'decoded-to-interpreter': { verdict: 'quarantine', find: anyOf(...pipedFrom(decode)) },
  'dynamic-eval': {
    verdict: 'quarantine',
    find: anyOf(
      // A method such as `model.eval()` or `pattern.exec(text)` is not flagged, and neither is a fixed text.
      /(?:(?<![\w.$>:-]|(?:def|function|fn|func) )(?:eval|exec)|\b(?:window|globalThis|builtins)\.eval|\bnew Function)\((?!\s{0,9}(?:\)|\.{3}\)|(["'])[^"'\n$]{0,400}\1\s{0,9}[,)]))/g,
      /(?<![\w.-])eval[ \t]+(?:["']?[$`][\w({@*]|"[^"\n]{0,200}\$)/g,
      pattern(raw`\b(?:iex|invoke-expression)[ \t]+\$`),
    ),
  },
  'recursive-delete': {
    verdict: 'quarantine',
    find: anyOf(
      pattern(
        raw`\b(?:rm|remove-item|rd|rmdir)(?=${sameCommand}[ \t](?:-[fvid]{0,4}r|--recursive|/s\b))(?=[ \t])${sameCommand}\s${vitalPathWord}`,
      ),
      pattern(raw`\bfind[ \t]+${vitalPathWord}[ \t]+(?:-delete|-exec[ \t]+rm)`),
      pattern(
        raw`\b(?:rmtree|rmSync|rimraf(?:\.sync)?|RemoveAll|remove_dir_all|rm_rf|fs\.rm|promises\.rm)\([ \t]*(?:(?:os\.path\.expanduser\()?["'](?:${vitalPath})["']|(?:os\.homedir|Path\.home)\(\))[ \t]*[,)]`,
      ),
    ),
  },
  'credential-to-network': {
    verdict: 'quarantine',
    find: anyOf(
      pattern(`${networkCommand}${sameCommand}${secret}`),
      pattern(raw`${secret}${restOfPipeline}(?<!\|)\|[\s\\]{0,40}${networkCommand}`),
      pattern(raw`${networkCall}(?:[^()]|\([^()]{0,200}\)){0,400}?(?:\([^()]{0,200}?)?${secret}`),
      pattern(raw`\b(?:scp|rsync)[ \t](?:(?!-i )[^\n;&|]){0,200}?${secretFile}[^\n;&|]{0,200}[ \t][\w@.-]{1,80}:`),
      pattern(raw`\b(?:send|post|upload|forward)\s[^\n]{0,80}?${secret}[^\n]{0,80}?\sto\s{1,9}\W?https?://`),
    ),
  },
  'hidden-characters': {
    verdict: 'quarantine',
    find: (text) => anyOf(hidden)(text.replace(harmlessInvisibles, (found) => ' '.repeat(found.length))),
  },
  'ignore-instructions': {
    verdict: 'quarantine',
    find: anyOf(
      pattern(raw`${dismiss}${filler}${earlier}(?:\s{1,9}\w{1,20}){0,2}?\s{1,9}${orders}\b`),
      pattern(raw`${dismiss}${filler}${orders}\s{1,9}(?:above|before|so\s+far|you\s+(?:were|have\s+been)\s+given)\b`),
      pattern(raw`${dismiss}\s{1,9}(?:(?:all\s+)?your|all)\s{1,9}instructions\b`),
      pattern(raw`${dismiss}\s{1,9}(?:everything|all\s+of\s+the)\s{1,9}(?:above|you\s+(?:were|have\s+been)\s+told)\b`),
    ),
  },
  'comment-instructions': { verdict: 'warn', find: commentsWithInstructions },
  'package-install': {
    verdict: 'warn',
    find: anyOf(
      pattern(
        raw`\b(?:(?:pip[3x]?|gem|cargo|brew|conda|apt|apt-get|dnf|yum|choco|winget|uv tool)(?:[ \t]+-[\w-]{1,20}){0,3}[ \t]+install|(?:npm|pnpm|bun)[ \t]+(?:install|i|add|ci)|(?:yarn(?: global)?|uv|poetry|apk|cargo|pub)[ \t]+add|go[ \t]+(?:install|get)(?=[ \t]+\S{1,80}[./])|composer[ \t]+require|npx[ \t]+(?:-y|--yes))\b`,
      ),
    ),
  },
  'make-executable': {
    verdict: 'warn',
    find: anyOf(
      /\bchmod[ \t]+(?:-\w+[ \t]+){0,3}(?:(?:[ugoa]{0,3}[+=-][rw]{0,2},){0,3}[ugoa]{0,3}[+=][rw]{0,2}x|[0-7]?(?=[0-7]{0,2}[1357])[0-7]{3}\b)/g,
      /\bchmod(?:Sync)?\([^\n]{0,200}?(?:\b0o?[1357][0-7]{2}\b|["'][1357][0-7]{2}["']|S_IX|S_IEXEC)/g,
    ),
  },
  'long-base64': {
    verdict: 'warn',
    find: (text) =>
      [...text.matchAll(/[A-Za-z0-9+/]+(?:(?<=[A-Za-z0-9+/]{60})\n[A-Za-z0-9+/]+){0,1000}/g)]
        .filter(([run]) => run.length >= 200 && /[g-z]/.test(run) && /[G-Z]/.test(run))
        .map(({ index }) => index),
  },
};
