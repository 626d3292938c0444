import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { formatBytes } from '../contract/format.ts';
import { CASES, type Case } from './parsers/cases.ts';
import type { Measurement } from './parsers/measure.ts';
import { neighbourRows } from './parsers/neighbours.ts';
import { alone, scratchFolder, type Row, type Suite } from './support/suite.ts';

/** Each input gets a process of its own: its peak memory is then its own, and its code is as cold as a user's. */
function measure({ name, reader }: Case, label: string, path: string, expected: 'read' | 'refused'): Row {
  const script = join(import.meta.dirname, 'parsers', 'measure.ts');
  const output = execFileSync(process.execPath, [script, reader, path], { encoding: 'utf8' });
  const { ms, peakBytes, refusal } = JSON.parse(output) as Measurement;
  const dispatch = refusal === undefined ? 'read' : 'refused';
  if (dispatch !== expected) throw new Error(`${name}, ${label}, was ${dispatch}. ${refusal ?? ''}`);
  const note = `input ${formatBytes(statSync(path).size)}, memory +${(peakBytes / 1e6).toFixed(0)} MB`;
  return alone(`${name}: ${label}`, 'ms', ms, dispatch, note);
}

/** Every parser of ours on its usual input, on ten times that, and on one that is past a limit. */
function parserRows(path: string, quick: boolean): Row[] {
  return CASES.flatMap((parser) => {
    const read = (quick ? [1] : [1, 10]).map((scale) => {
      const count = parser.usual * scale;
      parser.write(path, count);
      return measure(parser, `${count.toLocaleString('en-US')} ${parser.unit}`, path, 'read');
    });
    parser.writeExcess(path);
    return [...read, measure(parser, parser.excess, path, 'refused')];
  });
}

export const PARTS = ['inputs', 'neighbours'];

export const suite: Suite = async ({ quick, parts = PARTS }) => {
  using scratch = scratchFolder();
  return [
    ...(parts.includes('inputs') ? parserRows(join(scratch.path, 'input'), quick) : []),
    ...(parts.includes('neighbours') ? await neighbourRows(scratch.path) : []),
  ];
};
