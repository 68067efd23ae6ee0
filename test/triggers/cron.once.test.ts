import { expect, test } from 'vitest';
import { parseCron } from '../../machines/template/cron.ts';

function instants(expression: string, timezone: string, from: string, count: number) {
  const next = parseCron(expression, timezone);
  let time = Date.parse(`2030-${from}Z`);
  return Array.from({ length: count }, () => {
    time = next(time);
    return new Date(time).toISOString().slice(5, 16);
  });
}

// The first of January 2030 is a Tuesday.
test.each([
  ['5/15 * * * *', ['01-01T00:05', '01-01T00:20', '01-01T00:35', '01-01T00:50', '01-01T01:05']],
  ['1,40/10 20/3 * * *', ['01-01T20:01', '01-01T20:40', '01-01T20:50', '01-01T23:01']],
  ['0 0 2/15 FEB/6 *', ['02-02T00:00', '02-17T00:00', '08-02T00:00']],
  ['0 0 * * MON/2', ['01-02T00:00', '01-04T00:00', '01-07T00:00']],
  ['0 0 * * 7/3', ['01-02T00:00', '01-05T00:00', '01-06T00:00']],
  ['0 0 * * sun/3', ['01-02T00:00', '01-05T00:00', '01-06T00:00']],
  ['0 0 * * 6-7', ['01-05T00:00', '01-06T00:00', '01-12T00:00']],
  ['0 0 * March Saturday-Sunday', ['03-02T00:00', '03-03T00:00', '03-09T00:00']],
  ['0 0 1-7 * */7', ['01-06T00:00', '02-03T00:00', '03-03T00:00']],
  ['0 0 */2 * MON', ['01-07T00:00', '01-21T00:00', '02-11T00:00']],
  ['0 0 *,9 * MON', ['01-07T00:00', '01-14T00:00']],
  ['0 0 1-31/2 * SUN', ['01-03T00:00', '01-05T00:00', '01-06T00:00']],
  ['0 0 2/10 * SUN', ['01-02T00:00', '01-06T00:00', '01-12T00:00']],
  ['0 0 L * ?', ['01-31T00:00', '02-28T00:00']],
  ['0 0 * * FRI#2', ['01-11T00:00', '02-08T00:00']],
  [' @weekly ', ['01-06T00:00', '01-13T00:00']],
])('%s', (expression, expected) => {
  expect(instants(expression, 'UTC', '01-01T00:00', expected.length)).toEqual(expected);
});

test.each([
  ['15,45 2 * * *', 'America/New_York', '03-10T05:00', ['03-10T07:00', '03-11T06:15']],
  ['15,45 1 * * *', 'America/New_York', '11-03T04:00', ['11-03T05:15', '11-03T05:45', '11-04T06:15']],
  ['15,45 1 * * *', 'America/New_York', '11-03T06:05', ['11-04T06:15']],
  ['0 1,2 * * *', 'America/New_York', '11-03T04:00', ['11-03T05:00', '11-03T07:00']],
  ['*/30 1 * * *', 'America/New_York', '11-03T05:10', ['11-03T05:30', '11-03T06:00', '11-03T06:30']],
  ['*/30 2 * * *', 'America/New_York', '03-10T05:00', ['03-11T06:00']],
  ['@daily', 'America/Santiago', '09-07T12:00', ['09-08T04:00', '09-09T03:00']],
  ['15 2 * * *', 'Australia/Lord_Howe', '10-05T00:00', ['10-05T15:30', '10-06T15:15']],
  ['0 9 * * *', 'Asia/Kathmandu', '01-01T00:00', ['01-01T03:15']],
])('%s in %s from %s', (expression, timezone, from, expected) => {
  expect(instants(expression, timezone, from, expected.length)).toEqual(expected);
});

test.each(['60/5 * * * *', '5/0 * * * *', '/5 * * * *', '0 22-2 * * *', '0 0 * * Monkey', '@reboot'])(
  '%s is refused',
  (expression) => expect(() => parseCron(expression, 'UTC')).toThrow(/CronPattern/),
);
