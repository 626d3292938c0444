import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { transferReporter } from '../../main/frontends/cli/progress.ts';

const ERASE = '\x1b[1A\x1b[2K';

beforeEach(() => void vi.useFakeTimers().stubEnv('TERM', 'xterm'));
afterEach(() => void vi.useRealTimers().unstubAllEnvs());

function setUpReporter(terminal = {}) {
  const written: string[] = [];
  const report = transferReporter({ write: (text) => written.push(text), ...terminal });
  const reach = (megabytes: number, notes: string[] = []) =>
    report({ title: 'Tiny', phase: 'downloading', completed: megabytes * 1e6, total: 100e6, notes });
  return { written, reach };
}

test('a log gets each note once and a line for each quarter', () => {
  const { written, reach } = setUpReporter();
  for (let megabytes = 0; megabytes <= 100; megabytes++) reach(megabytes, ['Note.']);
  const lines = [0, 25, 50, 75, 100].map((percent) => `Downloading Tiny: ${percent}% of 100 MB\n`);
  expect(written).toEqual(['Note.\n', ...lines]);
});

test('a terminal gets one bar, whose rate leaves out what was resumed, and never loses a note', () => {
  const { written, reach } = setUpReporter({ isTTY: true, columns: 80 });
  reach(50);
  reach(51);
  vi.advanceTimersByTime(2000);
  reach(60);
  reach(100, ['Note.']);
  expect(written).toEqual([
    'Downloading Tiny ████████░░░░░░░░ 50% of 100 MB\n',
    `${ERASE}Downloading Tiny █████████░░░░░░░ 60% of 100 MB, 5.0 MB/s, 8 s left\n`,
    'Note.\n',
    'Downloading Tiny ████████████████ 100% of 100 MB\n',
  ]);
});

test('a narrow terminal gets no line that wraps', () => {
  const { written, reach } = setUpReporter({ isTTY: true, columns: 21 });
  reach(50);
  expect(written).toEqual(['Downloading Tiny 50%\n']);
});
