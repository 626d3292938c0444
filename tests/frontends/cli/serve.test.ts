import { expect, it, onTestFinished } from 'vitest';
import { randomAdapter } from '../../support/adapter.ts';
import { gesso, startGesso } from '../../support/home.ts';
import { listenOnLoopback } from '../../support/mock-hub.ts';
import { randomModel } from '../../support/random-model.ts';
import { eventually, testServices } from '../../support/services.ts';

const KEY = 'a-key-of-enough-letters';

it('prints its address once its model is ready, follows its flags, and leaves cleanly', async () => {
  const flags = [
    '--port',
    '0',
    '--context-length',
    '256',
    '--alias',
    'mine=random-llama',
    '--allow-origin',
    'http://site.test',
  ];
  const { child, output, finished } = startGesso(['serve', '-m', await randomModel('llama'), ...flags], {
    env: { GESSO_API_KEY: KEY },
  });
  const address = (await eventually(() => output.stdout)).trim();
  expect(address).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);

  const headers = { Authorization: `Bearer ${KEY}`, Origin: 'http://site.test' };
  const call = async (path: string, body?: object) =>
    (
      await fetch(address + path, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) })
    ).json();
  expect(await call('/health')).toMatchObject({ status: 'ok', models: [{ model: 'random-llama', busy: 0 }] });
  expect((await fetch(`${address}/v1/models`)).status).toBe(401);
  expect((await call('/v1/models')).data).toMatchObject([{ id: 'random-llama' }, { id: 'mine' }]);
  const body = { model: 'any-name', messages: [{ role: 'user', content: 'Hi' }], max_tokens: 2 };
  expect(await call('/v1/chat/completions', body)).toMatchObject({ model: 'random-llama' });
  expect((await call('/api/ps')).models).toMatchObject([{ context_length: 256 }]);

  child.kill();
  const { code, stderr } = await finished;
  expect(stderr).toContain('API POST /v1/chat/completions: done');
  if (process.platform !== 'win32') expect(code).toBe(0);
});

it('gives adapters and a draft model to the model of -m alone', async () => {
  const { home, library, preferences, model } = await testServices();
  preferences.update({ load: { contextLength: 256 } });
  const other = await library.resolve(await randomModel('qwen35'));
  const { path } = library.get(model);
  const flags = ['-m', model, '--lora', await randomAdapter(path), '--draft-model', path];
  const { child, output, finished } = startGesso(['serve', '--port', '0', ...flags], { home });
  const address = (await eventually(() => output.stdout)).trim();
  // Neither fits the other model, which would fail to load with them.
  for (const name of [model, other.name]) {
    const body = JSON.stringify({ model: name, prompt: 'Hi', max_tokens: 2 });
    const response = await fetch(`${address}/v1/completions`, { method: 'POST', body });
    expect(await response.json()).toMatchObject({ model: name });
  }
  child.kill();
  const { stderr } = await finished;
  expect(stderr.match(/\S+ runs with the adapter/g)).toEqual([`${model} runs with the adapter`]);
});

it('refuses an adapter that is for no model', async () => {
  const adapter = await randomAdapter(await randomModel('llama'));
  expect(await gesso(['serve', '--port', '0', '--lora', adapter])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--lora needs -m'),
  });
});

it('names a port that is taken', async () => {
  const { origin, close } = await listenOnLoopback();
  onTestFinished(close);
  const { port } = new URL(origin);
  expect(await gesso(['serve', '--port', port])).toEqual({
    code: 1,
    stdout: '',
    stderr: `gesso: Port ${port} is already in use. Choose another port.\n`,
  });
});
