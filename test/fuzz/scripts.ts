// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are bash
import assert from 'node:assert/strict';
import { lintPlainScript, lintRun } from '../../bodies/shell/script/lint.ts';
import { bindScript } from '../../bodies/shell/script/placeholders.ts';
import { parsePlaceholders } from '../../machines/placeholders.ts';
import { executeAll } from './bash.ts';
import type { Target } from './fuzz.ts';
import type { Random } from './random.ts';

/** If bash splits, expands or evaluates any of this, a command sees other words, or `ran` is called. */
const value = `a[$(ran)] -n  * 'q' "d" \\ \\n $s \`ran\` ; ran ) } # & {a,b}\nE\nran\n\t__runchart_end\n\u0001é.`;
/** This stands for the value in the script that bash is given for comparison. It needs no quotes, and is no name. */
const harmless = '§';

// In each rule, a capital letter after `%` stands for another rule. The first three alternatives end the recursion.
const grammar: Record<string, string[]> = {
  C: [
    ...[
      'p {{v}}',
      'p a',
      "c <<'E'\n$s \\ `{{v}}` '\nE\n",
      'p %W %W',
      'p %W',
      'p %W',
      '%C; %C',
      '%C\n%C',
      '%C | %C',
      '%C && %C',
    ],
    ...['( %C\n)', '{ %C\n}', 'if %C\nthen %C\nfi', 'case %W in (a) ;; %W|*) %C\n;; esac', 'for x in %W; do %C\ndone'],
    ...[
      '[[ %W == %W ]]; p',
      '[[ a =~ (%W) ]]; p',
      'x=%W; p',
      'x=(%W [1]=%W); p',
      'declare x=%W',
      'c <<<%W',
      'c < <(%C\n)',
    ],
    ...['c <<E\n%Q\nE\n', 'c <<-E; %C\n\t%Q\n\tE\n', "%C # it's %Q\n", 'p \\\n %W', 'x[%W]=1', '(( %W ))', '((%C\n) )'],
  ],
  W: [
    ...['{{v}}', 'a', "'{{v}}'", '%W%W', '"%Q"', '"%Q"', "$'\\t{{v}}\\''", '$"%Q"', "\\'", '\\"', 'a#', '${u:-%W}'],
    ...['${s:+%W}', '${s#%W}', '$( %C\n)', '`%C\n`', '{a,%W}', '$((1+%W))', '${s:%W}', '${#s}', '@(a|%W)'],
  ],
  Q: [
    ...[
      '{{v}}',
      "'",
      ' ',
      '%Q%Q',
      '%Q%Q',
      '#',
      ')',
      '\\$',
      '\\\\.',
      '${{v}}',
      '$( %C\n)',
      '`%C\n`',
      '${u:-%Q}',
      '${u:-"%Q"}',
    ],
    ...["${u-'%Q'}", '${s%%W}', '${s/e/%W}', '${u:=%Q}'],
  ],
};
const pieces = [
  ...'\'"`\\$(){}[]<|&;#=!\n\t ',
  ...[
    '{{v}}',
    '{{v}}',
    '{{v}}',
    '$(',
    '${',
    '${u:-',
    '$((',
    '))',
    "$'",
    '<<E',
    "<<'E'",
    '\nE\n',
    '\\\n',
    ' p ',
    '[[ ',
    ' ]]',
  ],
  ...['case ', ' in ', 'esac', ';;', ' =~ ', ' -eq ', 'let ', 'unset ', 'declare -i ', 'printf -v ', 'read ', 'time '],
];

function expand(rule: string, depth: number, random: Random): string {
  const text = random.pick(depth > 0 ? grammar[rule] : grammar[rule].slice(0, 3));
  return text.replace(/%([CWQ])/g, (_, inner) => expand(inner, depth - 1, random));
}

function generate(random: Random): string {
  const script = random.mutate(expand('C', 2 + random.below(4), random), pieces, random.pick([0, 0, 1, 1, 2, 4]));
  return script.includes('{{v}}') ? script : generate(random);
}

/** Returns undefined if the script is refused, or needs an integer. */
function bind(script: string, text: string) {
  try {
    return bindScript(script, () => text);
  } catch (error) {
    assert.match(error.message, /cannot be kept as data|stands in arithmetic|nests too deeply/);
    return undefined;
  }
}

/** Scans scripts, and checks that the text which bash would parse does not depend on the value. */
export const scripts: Target = {
  generate: (random) => random.inflate(generate(random)),

  check(script) {
    lintRun(script);
    const isRefused = lintPlainScript(script).some(({ severity }) => severity === 'error');
    const bound = bind(script, value);
    assert.ok(!(isRefused && bound), 'A script that was refused got its values');
    assert.equal(bound?.text, bind(script, 'other')?.text);
    return bound ? 'bound' : 'refused';
  },
};

/** Has bash execute each script with the value, and again with a harmless word written in each placeholder's place. */
export const bash: Target = {
  generate,

  prepare(all) {
    const pairs = all.map((script) => {
      const bound = bind(script, value);
      const parts = parsePlaceholders(script).map((part) => (typeof part === 'string' ? part : harmless));
      return bound && bound.variables.size > 0 ? [bound, { text: parts.join(''), variables: new Map() }] : [];
    });
    const results = executeAll(pairs.flat());
    return pairs.map((pair) => results.splice(0, pair.length));
  },

  check(script, [actual, plain]) {
    if (!actual) return 'refused, or without placeholders';
    assert.ok(!actual.ran, 'Bash executed a part of the value');
    // An assignment or a replacement passes the value on, and it is then for the author to quote the result.
    if (plain.hasErrors || /\$\{[^{}]*[=/]/.test(script)) return 'executed';
    assert.deepEqual(actual.calls.toSorted(), plain.calls.map((call) => call.split(harmless).join(value)).sort());
    return 'executed and compared';
  },
};
