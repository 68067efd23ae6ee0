// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are bash
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, afterEach, describe, expect, test } from 'vitest';
import { bashInvocation } from '../../bodies/shell/script/invocation.ts';
import { bindScript, lintScript } from '../../bodies/shell/script/placeholders.ts';

const cwd = mkdtempSync(join(tmpdir(), 'runchart-quoting-'));
writeFileSync(join(cwd, 'bait'), '');
afterEach(() => expect(readdirSync(cwd)).toEqual(['bait']));
afterAll(() => rmSync(cwd, { recursive: true }));

const options = (locale = 'C.UTF-8') =>
  ({ cwd, env: { PATH: process.env.PATH, LC_ALL: locale }, encoding: 'utf8', maxBuffer: 2 ** 24 }) as const;

function run(script: string, value: string, locale?: string) {
  const { program, args, input } = bashInvocation(bindScript(script, () => value));
  const { stdout, stderr } = spawnSync(program, args, { ...options(locale), input });
  return { stdout, stderr };
}

/** The oracle: what bash itself prints with a harmless word for each placeholder, and then the value for that word. */
function expected(script: string, value: string) {
  const plain = script.replaceAll('{{v}}', 'WORD');
  const { stdout, stderr } = spawnSync('bash', ['--norc', '-c', plain], options());
  return { stdout: stdout.replaceAll('WORD', () => value), stderr };
}

const awkward = `-n a  b\t* ? [b]ait 'q' "d" \\ \\n \\\n$HOME \${x} $(touch ran) \`touch ran\` a[$(touch ran)] & ; ) } # ~ !! {a,b} {{v}}\nEOF\n\t__runchart_end\n\u0001\u007f é😀.`;

describe('a value is data', () => {
  test.each([
    'printf "<%s>" {{v}} a{{v}}b {{v}}{{v}} "{{v}}" \'{{v}}\' $\'\\t{{v}}\\n\\\'{{v}}\' $"{{v}}"',
    'x={{v}}; export y={{v}}; f() { local z={{v}}; printf %s "$x$y$z"; }; f',
    'a=({{v}} # it\'s\n "{{v}}" [5]={{v}}); declare -a b=({{v}}); printf "<%s>" "${a[@]}" "${b[@]}"',
    'printf "<%s>" "$(printf %s {{v}} "{{v}}" \'{{v}}\')" "`printf %s {{v}} \\"{{v}}\\" \'{{v}}\'`"',
    'x=`y=\\`printf %s {{v}}\\`; printf %s "$y" "{{v}}"`; printf %s "$x"',
    'printf "<%s>" ${u:-{{v}}} "${u:-{{v}}}" "${u:-"{{v}}"}" ${u:-\'{{v}}\'} "${u:-\'{{v}}\'}" ${u-"{{v}}"}',
    'x=a{{v}}z; printf "<%s>" "${x#a{{v}}}" "${x%\'{{v}}\'z}" "${x/{{v}}/-}" "${x/#a/{{v}}}" "${x:+{{v}}}"',
    'printf "<%s>" "${u:={{v}}}" "$u"',
    '[[ x{{v}} == x{{v}} && {{v}} =~ ^({{v}}|#)$ && ! bait == {{v}} ]] && printf %s {{v}}',
    '[[ {{v}} == @(a|{{v}}) ]] && [ {{v}} = "{{v}}" ] && echo same',
    'printf %s "$(case {{v}} in a) ;; (b|c) ;& {{v}}) printf %s {{v}};; esac; printf %s {{v}})" {{v}}',
    '# it\'s {{v}}\nprintf %s a#{{v}} ${#u} $# {{v}} # "{{v}}\nprintf %s {{v}}',
    'cat <<EOF\n{{v}} "{{v}}" \'{{v}}\' \\$x $(printf %s {{v}}) `printf %s "{{v}}"` ${u:-{{v}}}\nEOF\nprintf %s {{v}}',
    'x=a{{v}}; cat <<EOF\n${x%{{v}}} ${x/a/{{v}}} ${u:-"{{v}}"} ${u:-\'{{v}}\'}\nEOF',
    'cat <<\'EOF\'\n{{v}} $HOME `no` $(no) \\\\ \\$ \\\n"{{v}}" ${{v}}\nEOF\nprintf %s {{v}}',
    'cat <<-"E F"; cat <<\\B; printf %s {{v}}\n\t{{v}} $x\n\tE F\n {{v}}\n B\nB\nprintf %s {{v}}',
    "cat <<'A' <<B\nit's\nA\n{{v}} \\\nB\n{{v}}\nB\nprintf %s {{v}}",
    "printf %s \"$(cat <<'EOF'\nit's ) {{v}}\nEOF\n)\" {{v}}",
    'cat <<<{{v}}; cat <<< "a {{v}}"; cat <(printf %s {{v}}) 2>&1',
    '((printf %s {{v}}) | cat); printf %s "$((printf %s {{v}}) | cat)"; echo $((1 << 2)) {{v}}',
    'printf "<%s>" {a,{{v}}} item[{{v}}] [{{v}}] key[{{v}}]=1',
    'for x in {{v}} "{{v}}"; do printf %s "$x"; done; for ((i=0;i<1;i++)); do printf %s {{v}}; done',
    'function f { printf %s {{v}}; }; f; { time -p { f; }; } 2>/dev/null; IFS=a; set -u; f',
    'printf %s \\\n  {{v}} \\\'{{v}} \\"{{v}} "\\"{{v}}"',
    'printf -v x %s {{v}}; read -r -p {{v}} y <<<1; printf %s "$x"',
    'echo $(( $(printf %s {{v}} | wc -c) > 0 ))',
  ])('in %j', (script) => {
    const wanted = expected(script, awkward);
    expect(wanted).toEqual({ stdout: expect.stringMatching(/./), stderr: '' });
    expect(run(script, awkward)).toEqual(wanted);
  });

  test('in places nested at random', () => {
    const inBackticks = (text: string) => `\`${text.replace(/[\\`]/g, '\\$&')}\``;
    const joined = (piece: fc.Arbitrary<string>) =>
      fc.array(piece, { minLength: 1, maxLength: 3 }).map((all) => all.join(''));
    const v = fc.constant('{{v}}');
    const { commands } = fc.letrec<Record<string, string>>((tie) => {
      const deeper = { maxDepth: 5, depthIdentifier: 'script' };
      return {
        expanding: joined(
          fc.oneof(
            deeper,
            v,
            fc.constantFrom("'", ' ', '#', ')', '\\$', '\\\\.', '$((1+2))'),
            tie('commands').map((text) => `$( ${text}\n)`),
            tie('word').map((text) => `\${set#${text}}`),
            fc.constantFrom('${u:-{{v}}}', '${u:-"{{v}}"}', '${set:+a {{v}}}'),
          ),
        ),
        word: joined(
          fc.oneof(
            deeper,
            v,
            fc.constantFrom("'{{v}}'", "'\"$( {{v}} `'", "$'\\t{{v}}\\x41'", 'a', "\\'", '\\"', 'a#'),
            tie('expanding').map((text) => `"${text}"`),
            tie('word').map((text) => `\${u:-${text}}`),
          ),
        ),
        command: fc.oneof(
          deeper,
          tie('word').map((text) => `printf '<%s>' ${text}`),
          tie('word').map((text) => `cat <<<${text}; echo .`),
          tie('word').map((text) => `list=(${text}); printf '<%s>' "\${list[@]}" # it's {{v}} "`),
          tie('commands').map((text) => `( ${text}\n)`),
          tie('commands').map((text) => `case {{v}} in no) ;; {{v}}) ${text}\n;; esac`),
          tie('commands').map((text) => `if [[ -n {{v}} ]]; then ${text}\nfi`),
          tie('commands').map((text) => `x=${inBackticks(`${text}\n`)}; printf '<%s>' "$x"`),
          tie('expanding').map((text) => `cat <<E${text.length}\n${text}.\nE${text.length}\necho .`),
          fc.constant("cat <<'Q'\n$x \\ `{{v}}` '\nQ\necho ."),
        ),
        commands: fc.array(tie('command'), { minLength: 1, maxLength: 2 }).map((all) => all.join('\n')),
      };
    });
    const fragment = fc.oneof(fc.constantFrom(...awkward.split(' '), ' ', '\n'), fc.string({ unit: 'grapheme' }));
    // The full stop keeps `$( )` from dropping a value's last line break.
    const value = joined(fragment).map((text) => `${text.replaceAll('\0', '')}.`);
    fc.assert(
      fc.property(commands, value, fc.constantFrom('C', 'C.UTF-8'), (body, text, locale) => {
        const script = `set=set\n${body}`;
        fc.pre(!lintScript(script).some(({ message }) => /within backticks|reads twice/.test(message)));
        const wanted = expected(script, text);
        fc.pre(wanted.stderr === '');
        expect(run(script, text, locale)).toEqual(wanted);
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  test('when it is empty, or follows a dollar sign', () => {
    expect(run('printf "<%s>" {{v}} "{{v}}"', '').stdout).toBe('<><>');
    const script = 'printf "<%s>" ${{v}} "${{v}}" \'${{v}}\'; cat <<E\n${{v}}\nE';
    expect(run(script, 'PATH').stdout).toBe('<$PATH><$PATH><$PATH>$PATH\n');
  });

  test('at a megabyte', () => {
    const value = awkward.repeat(2 ** 20 / awkward.length);
    expect(run('printf %s {{v}} | cat', value).stdout === value).toBe(true);
  });

  test('that programs do not inherit', () => {
    expect(run(': {{v}}; env; cat /proc/$$/cmdline', 'private').stdout).not.toContain('private');
    const exported = run('f() { echo "rm {{v}}/"; }; export -f f; bash -c f', 'dir');
    expect(exported).toEqual({ stdout: '', stderr: expect.stringContaining('parameter not set') });
  });
});

describe('arithmetic takes integers only', () => {
  test.each([
    ['echo $(( {{v}} + 1 )) "$(( "{{v}}" * (2 + {{v}}) ))" $[ {{v}} ]', '3 8 2'],
    ['(( x = {{v}} )); let y={{v}}+1; echo $x $y', '2 3'],
    ['if (( {{v}} > 1 )); then echo yes; fi', 'yes'],
    ['for ((i = 0; i < {{v}}; i++)); do printf $i; done', '01'],
    ['[[ {{v}} -eq 2 ]] && echo yes', 'yes'],
    ['[[ a && ( 1 -lt "{{v}}" ) ]] && echo yes', 'yes'],
    ['a=(x y z); echo ${a[{{v}}]} ${#a[{{v}}]}', 'z 1'],
    ['a[1 + {{v}}]=x; echo ${!a[@]}', '3'],
    ['a=([{{v}}]=x); echo ${!a[@]}', '2'],
    ['declare a[{{v}}]=x; echo ${!a[@]}', '2'],
    ['a=(x y z); unset "a[{{v}}]"; echo ${a[@]}', 'x y'],
    ['x=abcde; echo ${x:{{v}}}', 'cde'],
    ['x=abcde; echo "${x:1:{{v}}}"', 'bc'],
    ['echo $(( ${u:-{{v}}} ))', '2'],
    ['cat <<E\n$(( {{v}} ))\nE', '2'],
    ['echo `echo $(( {{v}} ))`', '2'],
    ['declare -i n={{v}}; echo $n', '2'],
    ['f() { local -i n; n={{v}}; echo $n; }; f', '2'],
    ['OPTIND={{v}}; echo $OPTIND', '2'],
    ['echo {1..{{v}}}', '1 2'],
    ["declare -A m; (( m[$'\\''] = {{v}} )) 2>/dev/null; echo done", 'done'],
    ['{ echo yes >&{{v}}; } 2>&1', 'yes'],
  ])('in %j', (script, output) => {
    expect(run(script, '2').stdout.trim()).toBe(output);
    expect(() => run(script, 'a[$(touch ran)]')).toThrow(/\{\{v\}\} on line \d.*not an integer/);
  });

  test.each(['', '1.5', '1+1', 'x', '0x10', '9223372036854775808'])('%j is none', (value) => {
    expect(() => run('echo $(( {{v}} ))', value)).toThrow('not an integer');
  });

  test('they are decimal, and may be negative', () => {
    expect(run('echo $(( {{v}} )); [[ {{v}} -eq 10 ]] && echo ten', '010').stdout).toBe('10\nten\n');
    expect(run('a=5 x=abcde; echo $((a-{{v}})) ${x:{{v}}}', '-2').stdout).toBe('7 de\n');
  });
});

test.each([
  'cat <<{{v}}\ntext',
  'echo ${x{{v}}}',
  'echo ${!{{v}}}',
  'cat <<E; ((echo\necho {{v}}) )\nE',
  'unset {{v}}',
  'read -r {{v}}',
  'printf -v {{v}} x',
  'declare {{v}}=1',
  'command declare -n ref={{v}}',
  'declare -a list={{v}}',
  'list=(); declare list={{v}}',
  '[[ -v {{v}} ]]',
  'test -v {{v}}',
  "x=`cat <<'E'\n{{v}}\nE\n`",
  `${'$('.repeat(10_000)}{{v}}`,
])('a place where no value can be data is refused (%#)', (script) => {
  expect(lintScript(script)).toMatchObject([{ severity: 'error', code: 'unsafe-placeholder' }]);
});

test.each([
  ['echo "${s/a/{{v}}}"', true],
  ['echo "${s//\\//"{{v}}"}"', true],
  ['echo "${s#${t/a/{{v}}}}"', true],
  ['cat <<E\n${s/#/{{v}}}\nE', true],
  ['r=${s/a/{{v}}}', false],
  ['echo "${s//a\\/{{v}}/b}" "${s:-/a/{{v}}}" "${s/a/$(echo {{v}})}"', false],
])('whether %j needs bash 4.3 is %j', (script, isNeeded) => {
  expect(bindScript(script, () => 'x').replacement?.isQuoted ?? false).toBe(isNeeded);
});

test('any text is scanned to its end', () => {
  const tokens = [
    ...'\'"`\\$(){}[]<>|&;#=\n a',
    '{{v}}',
    '<<',
    '((',
    '[[ ',
    ' ]]',
    ' =~ ',
    'case ',
    ' in ',
    'esac',
    ';;',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...tokens), { maxLength: 30, size: 'max' }), (parts) => {
      for (const { code } of lintScript(parts.join(''))) expect(code).toBe('unsafe-placeholder');
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test('a here-document may end on the line that closes its substitution', () => {
  const script = "x=$(cat <<'E'\n{{v}}\nE); printf '<%s>' \"$x\" {{v}}";
  expect(run(script, awkward).stdout).toBe(`<${awkward}><${awkward}>`);
});

test("bash's errors have the script's line numbers, and none of the values", () => {
  expect(run("echo {{v}}\ncat <<'E'\n{{v}}\nE\nno_such_command", 'a\nb\nc').stderr).toContain(
    'line 5: no_such_command',
  );
  const { stderr } = run('echo {{v}} )', 'private');
  expect(stderr).toContain('line 1: syntax error');
  expect(stderr).not.toContain('private');
});

test('a script behaves as in plain bash', () => {
  const script = "trap 'echo err' ERR; trap 'echo bye' EXIT; false | true; echo $? $# $0 $LINENO; cat; false";
  expect(run(script, '')).toEqual(expected(script, ''));
  expect(run('x={{v}}; echo ${#x} $LC_ALL', 'é').stdout).toBe('1 C.UTF-8\n');
});
