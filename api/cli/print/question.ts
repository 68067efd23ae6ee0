import type { WaitingFor } from '../../../machines/run.ts';
import { describeCut, describeDiff, kindOfLine, type Shown } from '../../../machines/shown.ts';
import { describeApproval } from '../../../machines/template/approval.ts';
import { indent, oneLine, paint, type Write } from './terminal.ts';

const colours = { added: 'green', removed: 'red', heading: 'cyan', context: 'dim' } as const;

/** Prints what a gate shows, and then its question, which thus stands next to the place for the answer. */
export function printQuestion(write: Write, { prompt, show = [], approval }: WaitingFor & { kind: 'answer' }): void {
  for (const item of show) {
    printShown(write, item);
    write();
  }
  if (prompt) write(indent(prompt.trimEnd(), 2));
  if (approval) write(paint('dim', `  ${oneLine(describeApproval(approval))}`));
}

function printShown(write: Write, item: Shown): void {
  if (item.type === 'markdown') {
    write(indent(item.text.trimEnd(), 2));
    if (item.isCut) write(paint('yellow', '  The rest of this text is not shown.'));
    return;
  }
  if (item.type === 'artifact') {
    write(`  ${paint('bold', oneLine(item.path))} (${item.bytes} bytes, from ${oneLine(item.address)})`);
    write(paint('dim', `  To get it: runchart artifacts ${item.runId} --out <folder>`));
    return;
  }
  write(paint(item.unlisted > 0 ? 'yellow' : 'dim', `  ${describeDiff(item)}`));
  for (const file of item.files) {
    write('\n  ', paint('bold', oneLine(file.path)), paint('dim', ` (${file.change})`));
    for (const line of file.patch === '' ? [] : file.patch.split(/\r?\n/))
      write('  ', paint(colours[kindOfLine(line)], line));
    if (file.isCut) write(paint('yellow', `  ${describeCut(file)}`));
  }
}
