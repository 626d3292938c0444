import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { ROOT } from '../../main/support/installation.ts';
import { temporaryHome } from '../support/home.ts';
import { realModel } from '../support/real-model.ts';

const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

function node(...args: string[]) {
  return promisify(execFile)(process.execPath, args, {
    cwd: ROOT,
    env: { ...process.env, GESSO_HOME: temporaryHome() },
  });
}

beforeAll(() => node('scripts/build.ts'));

test('a second build has nothing to do', async () => {
  expect(await node('scripts/build.ts')).toEqual({ stdout: '', stderr: '' });
});

test('the installed command generates from dist/', async () => {
  const { path } = await realModel();
  const question = ['--temperature', '0', '--max-tokens', '16', '--json', 'What is the capital of France?'];
  const { stdout } = await node(manifest.bin.gesso, 'run', '-m', path, ...question);
  expect(JSON.parse(stdout).text).toContain('Paris');
});

test('the installed command passes a failure on', async () => {
  await expect(node(manifest.bin.gesso, 'rm', 'no-such-model')).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no-such-model'),
  });
});

test("Electron's entry point is built, and the preload requires nothing but Electron", () => {
  expect(readFileSync(join(ROOT, manifest.main), 'utf8')).toContain('new BrowserWindow(');
  const preload = readFileSync(join(ROOT, 'dist', 'preload', 'preload.cjs'), 'utf8');
  expect(preload.match(/require\(.*?\)/g)).toEqual(['require("electron")']);
  expect(preload).not.toContain('zod');
});
