import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { calibrate, challengersFor } from '../../../../../main/engine/process/hardware/gpu/calibration.ts';
import { Findings } from '../../../../../main/engine/process/hardware/findings.ts';
import { temporaryHome } from '../../../../support/home.ts';
import { doubles, HAS_DOUBLES } from './support/doubles.ts';

const WORKLOAD = { vocabularySize: 2000, canvasRows: 0, threads: 1 };
const newPath = () => join(temporaryHome(), 'hardware.json');

test('only a Mac has anything to calibrate, and Metal enters only where it reads in place', () => {
  const metal = {
    backend: 'metal',
    logits: 'in-place',
    gpuLayers: 1,
    totalLayers: 1,
    contextLength: 64,
    threads: 1,
  } as const;
  expect(challengersFor(metal, 'autoregressive', 'darwin')).toEqual(['accelerate', 'metal']);
  expect(challengersFor(metal, 'masked-lm', 'darwin')).toEqual(['accelerate']);
  expect(challengersFor({ ...metal, logits: 'copied' }, 'uniform', 'darwin')).toEqual(['accelerate']);
  expect(challengersFor({ ...metal, backend: 'cpu' }, 'uniform', 'darwin')).toEqual(['accelerate']);
  expect(challengersFor({ ...metal, backend: 'cuda' }, 'uniform', 'linux')).toEqual([]);
});

test.runIf(HAS_DOUBLES)(
  'all three are timed once, and later loads go by the record (needs Linux)',
  async () => {
    const path = newPath();
    const script = `
    import { calibrate } from './main/engine/process/hardware/gpu/calibration.ts';
    import { Findings } from './main/engine/process/hardware/findings.ts';
    console.log(calibrate(['accelerate', 'metal'], ${JSON.stringify(WORKLOAD)}, new Findings(process.argv[1])).outcomes[0].message);`;
    const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script, path], {
      encoding: 'utf8',
      env: await doubles(),
    });
    expect(stdout, stderr).toMatch(
      /^As measured now, sampling a token goes to .* Accelerate \d+ µs, Metal \d+ µs/,
    );

    // This process has neither, so it can only be going by the record.
    const [key = ''] = Object.keys((JSON.parse(readFileSync(path, 'utf8')) as { findings: object }).findings);
    const winnerOf = (times: object) => {
      new Findings(path).set(key, times);
      const { sampler, outcomes } = calibrate(['accelerate', 'metal'], WORKLOAD, new Findings(path));
      expect(outcomes).toMatchObject([
        { kind: `sampler.calibration.${sampler}`, message: expect.stringContaining('earlier') },
      ]);
      return sampler;
    };
    expect(winnerOf({ cpu: 100, accelerate: 80, metal: 50 })).toBe('metal');
    expect(winnerOf({ cpu: 100, accelerate: 80, metal: 500 })).toBe('accelerate');
    expect(winnerOf({ cpu: 100, accelerate: 95, metal: 500 })).toBe('cpu');
  },
);

test.skipIf(process.platform === 'darwin')(
  'a challenger that is off is reported, and is tried again next time',
  () => {
    const findings = new Findings(newPath());
    for (const canvasRows of [2, 2]) {
      expect(calibrate(['metal'], { ...WORKLOAD, canvasRows }, findings)).toMatchObject({
        sampler: 'cpu',
        outcomes: [
          { kind: 'sampler.metal.off', level: 'warning' },
          { message: expect.stringContaining('measured now') },
        ],
      });
    }
  },
);

test("a record that is damaged, of the wrong shape or another computer's counts for nothing", () => {
  const path = newPath();
  const findings = new Findings(path);
  writeFileSync(path, '{"machine": ');
  expect(findings.get('answer', z.number())).toBeUndefined();
  expect(findings.set('answer', 42)).toBe(true);
  expect(findings.get('answer', z.number())).toBe(42);
  expect(findings.get('answer', z.string())).toBeUndefined();
  writeFileSync(path, readFileSync(path, 'utf8').replace('Gesso ', 'Gesso 9'));
  expect(findings.get('answer', z.number())).toBeUndefined();
  expect(new Findings(join(newPath(), 'missing', 'folder')).set('answer', 42)).toBe(false);
});
