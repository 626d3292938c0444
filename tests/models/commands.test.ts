import { expect, onTestFinished, test, vi } from 'vitest';
import { modelSchema } from '../../contract/models.ts';
import { FULL } from '../support/full.ts';
import { gesso, startGesso, temporaryHome } from '../support/home.ts';
import { startMockHub } from '../support/mock-hub.ts';
import { REAL_REPO, realModel } from '../support/real-model.ts';
import { fileWith, GGUF, HALF, holds } from './fixtures.ts';

const PATIENCE = { timeout: 60_000 };

async function setUpCommands() {
  const hub = await startMockHub();
  onTestFinished(async () => void (await hub.close()));
  hub.publish('acme/tiny', { 'tiny-Q8_0.gguf': GGUF });
  const env = { HF_ENDPOINT: hub.endpoint, HF_TOKEN: '', no_proxy: '127.0.0.1' };
  const options = { home: temporaryHome(), env };
  return {
    hub,
    run: (...args: string[]) => gesso(args, options),
    startPull: () => startGesso(['pull', 'hf:acme/tiny'], options),
    /** A pull that stands still at 50%. */
    async startHeldPull() {
      hub.faults.push({ holdAt: HALF + 1 });
      const pull = startGesso(['pull', 'hf:acme/tiny'], options);
      await vi.waitFor(() => expect(pull.output.stderr).toContain('50%'), PATIENCE);
      return pull;
    },
  };
}

test('pull, models and rm', async () => {
  const { run } = await setUpCommands();
  const own = fileWith('own.gguf', GGUF);
  expect(await run('pull', 'hf:acme/tiny')).toEqual({
    code: 0,
    stdout: 'tiny\n',
    stderr: expect.stringContaining('100%'),
  });
  expect(await run('pull', own)).toEqual({ code: 0, stdout: 'own\n', stderr: '' });

  const rows = (await run('models')).stdout.trimEnd().split('\n');
  expect(rows.map((row) => row.split(/ {2,}/))).toEqual([
    ['NAME', 'FAMILY', 'SIZE', 'PARAMETERS', 'QUANTISATION', 'DRAFTER', 'SEES', 'FROM'],
    [
      'own',
      'autoregressive',
      expect.stringMatching(/ kB$/),
      expect.stringMatching(/K$/),
      'F32',
      '-',
      '-',
      own,
    ],
    [
      'tiny',
      'autoregressive',
      expect.stringMatching(/ kB$/),
      expect.stringMatching(/K$/),
      'Q8_0',
      '-',
      '-',
      'hf:acme/tiny:Q8_0',
    ],
  ]);

  expect((await run('rm', 'tiny')).stdout).toContain('deleted its files');
  expect((await run('rm', 'own')).stdout).toContain(`${own} is untouched`);
  expect(await run('rm', 'own')).toEqual({
    code: 1,
    stdout: '',
    stderr: 'gesso: The library has no model named "own". It is empty.\n',
  });
});

test('Ctrl-C stops a pull, which then shows as unfinished', async ({ skip }) => {
  skip(process.platform === 'win32', 'This needs POSIX signals.');
  const { run, startHeldPull } = await setUpCommands();
  const pull = await startHeldPull();
  pull.child.kill('SIGINT');
  expect(await pull.finished).toMatchObject({ code: 130, stderr: expect.stringContaining('carry on') });
  expect(await run('models', '--json')).toMatchObject({
    stdout: '[]\n',
    stderr: expect.stringContaining('Unfinished'),
  });
});

test('two processes that pull one model download it once', async () => {
  const { hub, startPull, startHeldPull } = await setUpCommands();
  const [first, second] = [await startHeldPull(), startPull()];
  await vi.waitFor(() => expect(second.output.stderr).toContain('Waiting'), PATIENCE);
  hub.release();
  for (const { finished } of [first, second])
    expect(await finished).toMatchObject({ code: 0, stdout: 'tiny\n' });
  expect(hub.downloads()).toHaveLength(1);
});

test('when one of them is killed, the other goes on from where it was', async () => {
  const { hub, run, startPull, startHeldPull } = await setUpCommands();
  const [first, second] = [await startHeldPull(), startPull()];
  await vi.waitFor(() => expect(second.output.stderr).toContain('Waiting'), PATIENCE);
  first.child.kill('SIGKILL');
  expect(await second.finished).toMatchObject({ code: 0 });
  expect(hub.downloads().map(({ range }) => range)).toEqual([undefined, `bytes=${HALF + 1}-`]);
  const [model] = JSON.parse((await run('models', '--json')).stdout);
  expect(holds(modelSchema.parse(model).path, GGUF)).toBe(true);
});

test('the real model, fetched from the real hub, opens under its usual name', async () => {
  const { name, path } = await realModel();
  const home = temporaryHome();
  await gesso(['pull', path], { home });
  expect(JSON.parse((await gesso(['models', '--json'], { home })).stdout)).toMatchObject([
    {
      name,
      architecture: 'llama',
      family: 'autoregressive',
      parameters: 134_515_008,
      quantization: 'Q8_0',
      trainedContextLength: 8192,
    },
  ]);
}, 600_000);

test.runIf(FULL)(
  'pulls the real model afresh (in a full run only: it is 270 MB)',
  async () => {
    const { name } = await realModel();
    expect(await gesso(['pull', `hf:${REAL_REPO}`])).toMatchObject({ code: 0, stdout: `${name}\n` });
  },
  600_000,
);
