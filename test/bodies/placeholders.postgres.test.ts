import { expect, test } from 'vitest';
import { check } from '../../api/index.ts';
import { useEngine } from '../support/index.ts';

const host = useEngine();
const say = (text: string, fields = {}) => ({ id: 'say', script: `echo '${text}'`, outputKey: 'out', ...fields });
const input = { list: [['a'], { 'b c': 'd' }], 'unit tests': { error: 'e' } };

test('brackets reach into a value after $state and $trigger', async () => {
  const first = { id: 'first', script: 'echo [7]', outputKey: 'made', extras: { parse: 'json' } };
  const text =
    '{{$trigger.list[0][0]}} {{ $trigger.list[1]["b c"] }} {{$trigger["unit tests"].error}} {{$state.made[0]}}' +
    '{{$state.made[1]?}} \\{{$state.made[0]}}';
  const run = await host.run([first, say(text, { after: 'first' })], { input });
  expect(run.state.out).toBe('a d e 7 {{$state.made[0]}}');
  expect(run.warnings).toEqual([]);
  expect((await host.run([say('{{$state["no such"]}}')])).error).toContain('{{$state["no such"]?}}');
});

test('without a prefix they stay as they are, and the run warns if they follow a key', async () => {
  const text = '{{list[0]}} {{ other[0] }}';
  const run = await host.run([say(text, { extras: { env: { A: '{{list[1]}}' } } })], { input });
  expect(run.state.out).toBe(text);
  expect(run.warnings.toSorted()).toEqual([
    expect.stringContaining('{{list.0}}'),
    expect.stringContaining('{{list.1}}'),
  ]);
  const allowed = await host.run([say(text, { extras: { allow: ['literal-placeholder'] } })], { input });
  expect(allowed.warnings).toEqual([]);
});

test.each([
  ['{{list[0].name}}', 'write {{list.0.name}}'],
  ['{{ out["a b"] }}', 'need $state, $trigger or $steps'],
  ['{{$state.list[-1]}}', 'an index from 0'],
])('saving a template warns of %s', async (text, advice) => {
  const { warnings } = await host.ws.putTemplate({ id: 't', inputs: [{ key: 'list' }], steps: [say(text)] });
  expect(warnings).toMatchObject([{ code: 'literal-placeholder', message: expect.stringContaining(advice) }]);
});

test("the messages for a Go template's {{end}} show how to escape it", async () => {
  const steps = [say('{{range .Items}}{{.Name}}{{end}}')];
  expect((await check({ id: 't', steps })).issues).toMatchObject([{ message: expect.stringContaining('\\{{end}}') }]);
  expect((await host.run(steps)).error).toContain('\\{{end}}');
});
