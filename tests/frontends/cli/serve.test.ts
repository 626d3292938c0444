import { expect, it, onTestFinished } from 'vitest';
import { gesso, startGesso } from '../../support/home.ts';
import { listenOnLoopback } from '../../support/mock-hub.ts';
import { randomModel } from '../../support/random-model.ts';
import { eventually } from '../../support/services.ts';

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
