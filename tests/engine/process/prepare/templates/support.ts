import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, vi } from 'vitest';
import { pinnedTool } from '../../../../../scripts/support/tools.ts';
import { llamaFixtures } from '../../../../support/llama-source.ts';

const PYTHON = pinnedTool('python3');

export const SAMPLES = readdirSync(join(llamaFixtures(), 'templates')).flatMap(
  (file) => /^(.*)\.jinja$/.exec(file)?.[1] ?? [],
);

/**
 * For the tests of a file: what Python's Jinja2 writes for a template and an input, or null where it raises.
 * Without Jinja2 they are skipped, but in CI they fail.
 */
export function useJinja2(templates: string[], inputs: object[]) {
  const runs = process.env.CI === 'true' || spawnSync(PYTHON, ['-c', 'import jinja2']).status === 0;
  let texts: (string | null)[][] = [];
  beforeAll(() => {
    if (!runs) return;
    vi.setSystemTime(new Date(2024, 6, 6, 9, 5));
    const options = { input: JSON.stringify({ templates, inputs }), maxBuffer: 2 ** 30 };
    texts = JSON.parse(
      execFileSync(PYTHON, [join(import.meta.dirname, 'jinja2-oracle.py')], options).toString(),
    );
    return () => vi.useRealTimers();
  });
  beforeEach(({ skip }) => skip(!runs, 'This needs Jinja2, from .ci/requirements.txt.'));
  return (template: number, input: number) => texts[template]?.[input] ?? null;
}
