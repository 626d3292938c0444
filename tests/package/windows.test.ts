import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeExit } from '../../main/engine/supervisor/engine-process.ts';
import { NODE_PATH, ROOT } from '../../main/support/installation.ts';
import { packVisualCppRuntime } from '../../scripts/package/visual-cpp.ts';
import { filesIn, folderWith, GGUF, setUp, splitGguf } from '../models/fixtures.ts';
import { put } from '../models/other-apps.ts';
import { execute } from './support.ts';

const BUILDS = ['win-x64', 'win-x64-cuda'].map((name) => `node_modules/@node-llama-cpp/${name}/bins/${name}`);

function visualStudio(version: string) {
  const runtime = `VC/Redist/MSVC/${version}/x64/Microsoft.VC143.CRT`;
  return folderWith({
    'VC/Auxiliary/Build/Microsoft.VCRedistVersion.default.txt': `${version}\r\n`,
    [`${runtime}/msvcp140.dll`]: version,
    [`${runtime}/vcruntime140_1.dll`]: version,
  });
}

test('the Visual C++ runtime is packed beside each build of llama.cpp, unless it is too old', () => {
  const app = folderWith(Object.fromEntries(BUILDS.map((build) => [`${build}/llama-addon.node`, ''])));
  expect(() => packVisualCppRuntime(app, visualStudio('14.38.33135'), 'x64')).toThrow('14.40 or later');
  packVisualCppRuntime(app, visualStudio('14.44.35112'), 'x64');
  for (const build of BUILDS) {
    expect(filesIn(join(app, build))).toEqual(['llama-addon.node', 'msvcp140.dll', 'vcruntime140_1.dll']);
  }
});

test('a crash that an old or missing runtime causes names the cure, on Windows alone', () => {
  for (const code of [0xc0000005, 0xc0000135]) {
    expect(describeExit(code, null, [])).toMatch(/Visual C\+\+ runtime, 14.40 or later: run `winget install/);
  }
  expect(describeExit(null, 'SIGSEGV', [])).not.toContain('Visual');
});

const REFUSE = ['-f', '-qq', '-e', 'trace=/^rename', '-e', 'inject=/^rename:error=EPERM:when=1..2'];

test('a rename that is refused at first, as antivirus does, is tried again', async ({ skip }) => {
  skip(spawnSync('strace', [...REFUSE, 'true']).status !== 0, 'It needs strace, and the right to trace.');
  const { hub, home } = await setUp();
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
  const calls = join(folderWith(), 'calls');
  // strace counts each thread's calls apart.
  const env = { ...process.env, GESSO_HOME: home, HF_ENDPOINT: hub.endpoint, UV_THREADPOOL_SIZE: '1' };
  const pull = [NODE_PATH, join(ROOT, 'main', 'frontends', 'cli', 'main.ts'), 'pull', 'hf:acme/tiny'];
  const { stdout } = await execute('strace', ['--seccomp-bpf', ...REFUSE, '-o', calls, ...pull], { env });
  expect(stdout).toBe('tiny\n');
  expect(readFileSync(calls, 'utf8').match(/tiny\.gguf.*INJECTED/g)).toHaveLength(2);
});

test('a download that cannot be moved into place is kept whole', async () => {
  const { hub, library, folder } = await setUp();
  hub.publish('acme/tiny', await splitGguf(2));
  const { path } = await library.resolve('hf:acme/tiny');
  // A folder in the second part's place refuses the rename for good.
  const second = path.replace('00001-of', '00002-of');
  rmSync(second);
  put(join(second, 'obstacle'), '');
  await expect(library.resolve('hf:acme/tiny')).rejects.toThrow(
    /could not be moved.*What has arrived is kept/,
  );

  rmSync(join(folder, 'acme'), { recursive: true });
  const downloads = hub.downloads().length;
  expect(await library.resolve('hf:acme/tiny')).toMatchObject({ path, problem: null });
  expect(hub.downloads()).toHaveLength(downloads);
});
