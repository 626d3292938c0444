import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../contract/settings.ts';
import { gesso, startGesso, temporaryHome, type RunResult } from '../../support/home.ts';
import { startMockHub } from '../../support/mock-hub.ts';
import { randomModel } from '../../support/random-model.ts';
import { REAL_REPO, realModelSource } from '../../support/real-model.ts';
import { roomyModel, testServices } from '../../support/services.ts';

const GREEDY = ['--temperature', '0'];
const BRIEF = [...GREEDY, '--max-tokens', '8'];
const ENDLESS = [...GREEDY, '--context-length', '65536', 'Go on'];

async function mockHub() {
  const hub = await startMockHub();
  onTestFinished(hub.close);
  return { hub, env: { HF_ENDPOINT: hub.endpoint } };
}

function replyOf({ code, stdout, stderr }: RunResult) {
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Log lines may come first. The failure itself is one line, the last. */
function failureOf({ code, stdout, stderr }: RunResult) {
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  const rest = stderr.replace(/^\[(info|warn)\] .*\n/gm, '');
  expect(rest).toMatch(/^gesso: .+\n$/);
  return rest;
}

it("answers Paris from the real model's repository, sampling with vectors on logits in place", async () => {
  const folder = await realModelSource();
  const { hub, env } = await mockHub();
  hub.publish(
    REAL_REPO,
    Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))])),
  );
  const args = ['run', '-m', `hf:${REAL_REPO}`, ...GREEDY, '--json', 'What is the capital of France?'];
  const reply = replyOf(await gesso(args, { env }));

  expect(reply).toEqual({
    text: expect.stringContaining('Paris'),
    reasoning: '',
    tokens: expect.any(Array),
    finish_reason: 'stop',
    usage: { prompt_tokens: 37, completion_tokens: reply.tokens.length },
    // Whether any draft was made, and so whether `speculation` is there, depends on measured costs.
    timings: expect.objectContaining({
      prompt_ms: expect.any(Number),
      decode_ms: expect.any(Number),
      sample_ms: expect.any(Number),
    }),
    settings: { ...DEFAULT_SETTINGS, temperature: 0, top_p: 0.9, seed: expect.any(Number) },
    dispatch: expect.any(Array),
    gauges: expect.any(Object),
  });
  expect(reply.dispatch).toContainEqual({
    kind: expect.stringMatching(/^sampler\.(avx2|avx512|neon)\..*in-place$/),
    message: expect.stringContaining('reading logits in place'),
    count: expect.any(Number),
  });
}, 600_000);

describe('a reply', () => {
  it('streams alone on stdout, the same from stdin as from an argument, with the log on stderr and in its file', async () => {
    const home = temporaryHome();
    const { text } = replyOf(
      await gesso(['run', '-m', await randomModel('llama'), ...BRIEF, '--json', 'Hello', 'there'], { home }),
    );
    const { code, stdout, stderr } = await gesso(['run', ...BRIEF], { home, input: 'Hello there\n' });
    expect({ code, stdout }).toEqual({ code: 0, stdout: `${text}\n` });
    expect(stderr).toMatch(/^\[info\] Sampling on/m);
    expect(readFileSync(join(home, 'logs', 'gesso.log'), 'utf8')).toMatch(/\[info\] +Sampling on/);
  });

  it('takes the system prompt, the preferred model and load options, the flags over those, and logprobs', async () => {
    const { home, library, preferences, close } = await testServices();
    const { name } = await library.resolve(await randomModel('mamba'));
    expect(failureOf(await gesso(['run', 'Hi'], { home }))).toMatch(/Choose a model with -m.*random-mamba/);
    preferences.update({ model: name, load: { contextLength: 512, threads: 2 } });
    await close();

    const flags = ['--threads', '1', '--system', 'abc', '--top-logprobs', '2', '--json'];
    const reply = replyOf(
      await gesso(['run', ...BRIEF, ...flags, 'Hi'], { home, env: { GESSO_THREADS: undefined } }),
    );
    expect(JSON.stringify(reply.dispatch)).toMatch(/random-mamba.* 1 thread.* 512 tokens/);
    // The tiny model has one token for each byte, and for each of ChatML's markers.
    expect(reply.usage.prompt_tokens).toBe('<system\nabc>\n<user\nHi>\n<assistant\n'.length);
    expect(reply.logprobs.map(({ token }: { token: number }) => token)).toEqual(reply.tokens);
    expect(reply.logprobs[0].model.top).toHaveLength(2);
  });

  it('puts reasoning on stderr', async () => {
    const model = await randomModel('llama', { chatTemplate: '{{ messages[-1].content }}<think>' });
    const { reasoning } = replyOf(await gesso(['run', '-m', model, ...BRIEF, '--json', 'Hi']));
    const { stdout, stderr } = await gesso(['run', '-m', model, ...BRIEF, 'Hi']);
    expect(reasoning).not.toBe('');
    expect(stdout).toBe('');
    expect(stderr).toContain(`${reasoning}\n`);
  });

  it('comes from the starter when the library is empty', async () => {
    const { hub, env } = await mockHub();
    const { library } = await testServices();
    const [, repo = '', quantization] =
      library
        .catalogue()
        .find(({ starter }) => starter)
        ?.reference.split(':') ?? [];
    hub.publish(repo, {
      [`starter-${quantization ?? 'Q8_0'}.gguf`]: readFileSync(await randomModel('llama')),
    });
    const result = await gesso(['run', ...BRIEF, '--json', 'Hi'], { env });
    expect(replyOf(result).tokens).toHaveLength(8);
    expect(result.stderr).toContain('Downloading');
  });

  it('ends quietly when its reader leaves', async () => {
    const { child, finished } = startGesso(['run', '-m', await roomyModel(), ...ENDLESS]);
    await once(child.stdout, 'data');
    child.stdout.destroy();
    const { code, stderr } = await finished;
    expect({ code, rest: stderr.replace(/^\[info\] .*\n/gm, '') }).toEqual({ code: 0, rest: '' });
  });

  it.skipIf(process.platform === 'win32')(
    'stops on SIGINT, with what it has (needs POSIX signals)',
    async () => {
      const { child, finished } = startGesso(['run', '-m', await roomyModel(), ...ENDLESS]);
      await once(child.stdout, 'data');
      child.kill('SIGINT');
      expect(await finished).toMatchObject({
        code: 130,
        stdout: expect.stringMatching(/.\n$/),
        stderr: expect.not.stringContaining('gesso:'),
      });
    },
  );
});

describe('a failure is one line that names the cause', () => {
  it.each([
    [['rnu'], "unknown command 'rnu' (Did you mean run?)"],
    [['run', '--top-p', '2', 'Hi'], 'top_p must be a number from 0 to 1'],
    [['run', '--context-length', '8', 'Hi'], 'must be a whole number from 64 to'],
    [['run', '--top-logprobs', '2', 'Hi'], '--top-logprobs needs --json'],
    [['run'], 'The prompt is empty'],
    [['run', '-m', 'absent', 'Hi'], 'no model named "absent"'],
  ])('%j, before any download', async (args, cause) => {
    const { hub, env } = await mockHub();
    expect(failureOf(await gesso(args, { env }))).toContain(cause);
    expect(hub.requests).toEqual([]);
  });

  it.each([
    ['an empty file', () => '', /is empty/],
    ['a file that is no GGUF', () => 'Some notes, and no model at all.', /not a GGUF/],
    ['a cut file', (whole: Buffer) => whole.subarray(0, -1000), /cut|incomplete/],
  ])('%s', async (_name, damage, cause) => {
    const path = join(temporaryHome(), 'bad.gguf');
    writeFileSync(path, damage(readFileSync(await randomModel('llama'))));
    const failure = failureOf(await gesso(['run', '-m', path, 'Hi']));
    expect(failure).toContain('bad.gguf');
    expect(failure).toMatch(cause);
  });

  it('an unknown architecture', async () => {
    const model = await randomModel('llama', { metadata: { 'general.architecture': 'unheard-of' } });
    expect(failureOf(await gesso(['run', '-m', model, 'Hi']))).toContain('unheard-of');
  });
});
