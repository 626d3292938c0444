import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { NODE_PATH, ROOT } from '../../main/support/installation.ts';
import { GGUF } from '../models/fixtures.ts';
import { mockServer } from '../inference/remotes/mock-server.ts';
import { randomDiffusionModel } from '../support/diffusion-models.ts';
import { temporaryHome } from '../support/home.ts';
import { HUB_TOKEN, startMockHub } from '../support/mock-hub.ts';
import { randomModel } from '../support/random-model.ts';
import { addModel, CANARY, chat, connect, lookAround, secret, workOffline } from './support/journey.ts';

const QUOTING_TEMPLATE =
  "{% for message in messages %}{% if message.content.startswith('refuse') %}{{ raise_exception(message.content) }}" +
  "{% endif %}{{ message.role + ': ' + message.content + '\\n' }}{% endfor %}";

/** strace also sees native code, which the watch inside Node cannot. */
const TRACE = [
  '-f',
  '--seccomp-bpf',
  '-qq',
  '-e',
  'trace=connect,sendto,sendmmsg',
  '-e',
  'signal=none',
  '-o',
];
const canTrace = spawnSync('strace', [...TRACE, '/dev/null', 'true']).status === 0;
const NO_STRACE = 'It needs strace, and the right to trace.';

const linesOf = (path: string) => readFileSync(path, 'utf8').split('\n').filter(Boolean);

/** `gesso web` from start to end, under both watches. It returns what they and the logs hold. */
async function travel() {
  const [home, notes] = [temporaryHome(), temporaryHome()];
  const [hub, remote] = [await startMockHub(), await mockServer('vllm')];
  onTestFinished(async () => void (await hub.close()));
  hub.publish('acme/gated', { 'model-F32.gguf': GGUF }, { access: 'gated' });
  const paths = {
    writer: await randomModel('llama', { chatTemplate: QUOTING_TEMPLATE }),
    teller: await randomDiffusionModel('llada'),
  };

  const gesso = [NODE_PATH, join(ROOT, 'main', 'frontends', 'cli', 'main.ts'), 'web', '--port', '0'];
  const [command, ...args] = canTrace ? ['strace', ...TRACE, join(notes, 'calls'), ...gesso] : gesso;
  const unproxied = Object.entries(process.env).filter(([name]) => !/_proxy$/i.test(name));
  const app = spawn(command, args, {
    env: {
      ...Object.fromEntries(unproxied),
      GESSO_HOME: home,
      GESSO_TEST_NETWORK: join(notes, 'node'),
      NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'support', 'watch-network.cjs'))}`,
      HF_ENDPOINT: hub.endpoint,
      HF_TOKEN: '',
    },
  });
  const closed = once(app, 'close');
  let stderr = '';
  app.stderr.on('data', (text) => (stderr += text));
  const address = String(await once(app.stdout, 'data')).trim();
  const facts = () => linesOf(join(notes, 'node')).map((line) => JSON.parse(line));
  const { pid } = facts()[0];
  const quit = () => (app.exitCode === null && process.kill(pid), closed);
  onTestFinished(async () => void (await quit()));
  const reached = () => ({
    node: new Set(facts().flatMap(({ target }) => target ?? [])),
    system: new Set(canTrace ? linesOf(join(notes, 'calls')).flatMap(addressIn) : []),
  });

  const client = await connect(address);
  await lookAround(client);
  await workOffline(client, paths);
  const offline = reached();

  await expect(client.hub.saveToken({ token: `hf_${CANARY}0123456789` })).rejects.toThrow();
  await client.hub.saveToken({ token: HUB_TOKEN });
  expect(await client.hub.search({ query: secret('search') })).toHaveProperty('value');
  expect(await addModel(client, 'hf:acme/gated:F32')).toMatchObject({ error: null });
  expect((await addModel(client, 'hf:acme/absent')).error).toContain('has no model');
  const { models } = await client.remotes.add({ url: remote.url, name: 'box', key: secret('remote-key') });
  expect(await chat(client, models[0].name)).toMatchObject({ error: null });
  const refusal = { error: { message: `${secret('remote-key')} may not ask ${secret('prompt')}` } };
  remote.answer = (response) => response.writeHead(500).end(JSON.stringify(refusal));
  expect((await chat(client, models[0].name)).error).toContain('[key] may not ask');
  await lookAround(client);
  await quit();

  return {
    offline,
    online: reached(),
    asked: new Set([hub.endpoint, hub.storageOrigin, remote.url].map((url) => new URL(url).host)),
    programs: facts().flatMap(({ program }) => program ?? []),
    logs: [readFileSync(join(home, 'logs', 'gesso.log'), 'utf8'), stderr],
    pageSecret: address.split('=')[1],
  };
}

function addressIn(call: string) {
  const [, port, host] = /AF_INET6?, sin6?_port=htons\((\d+)\).*?"([^"]+)"/.exec(call) ?? [];
  return host ? [`${host}:${port}`] : [];
}

let travelled: ReturnType<typeof travel> | undefined;
const journey = () => (travelled ??= travel());

it('main and the engine reach nothing until the user names a hub or a server, and then only those', async () => {
  const { offline, online, asked, programs } = await journey();
  expect(programs).toContain(join(ROOT, 'main', 'engine', 'process', 'main.ts'));
  expect([offline.node, online.node]).toEqual([new Set(), asked]);
});

it('nor does their native code', async ({ skip }) => {
  skip(!canTrace, NO_STRACE);
  const { offline, online, asked } = await journey();
  expect([offline.system, online.system]).toEqual([new Set(), asked]);
});

it('the log holds no prompt and no key, in its file or on the terminal', async () => {
  const { logs, pageSecret } = await journey();
  for (const log of logs) {
    expect(log).toContain('API POST /v1/chat/completions: 401');
    const leaks = log
      .split('\n')
      .filter((line) => [CANARY, HUB_TOKEN, pageSecret].some((text) => line.includes(text)));
    expect(leaks).toEqual([]);
  }
});
