import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { answerOf } from '../../main/models/hub/failures.ts';
import { openServices } from '../../main/services/services.ts';
import { gesso, temporaryHome } from '../support/home.ts';
import { HUB_TOKEN, startMockHub, STRANGER_TOKEN } from '../support/mock-hub.ts';
import { GGUF, splitGguf } from './fixtures.ts';

const FILES = { 'm-Q8_0.gguf': GGUF };
const main = (repo: string) => ({ repo, revision: null });

async function setUpSearch() {
  const mock = await startMockHub();
  onTestFinished(async () => void (await mock.close()));
  const env = { HF_ENDPOINT: mock.endpoint, HF_TOKEN: '', no_proxy: '127.0.0.1' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const services = openServices({ home: temporaryHome() });
  onTestFinished(services.close);
  const found = async (query: string) =>
    (await services.hub.search({ query })).listings.map(({ repo }) => repo);
  return { ...services, mock, env, found };
}

describe('a search', () => {
  test('lists repositories with GGUFs, the most downloaded first, a page for each request', async () => {
    const { hub, mock } = await setUpSearch();
    const card = { likes: 3, lastModified: '2025-03-04T05:06:07.000Z', gguf: { total: 7e9 }, downloads: 9 };
    mock.publish('acme/tiny-odd', FILES, {
      card: { likes: null, lastModified: 'never', gguf: {}, downloads: 1 },
    });
    mock.publish('acme/tiny-gated', FILES, { access: 'gated', card });
    mock.publish('acme/tiny-painter', FILES, { card: { downloads: 5, pipeline_tag: 'text-to-image' } });
    mock.publish('acme/tiny-raw', { 'model.safetensors': '' });
    mock.publish('acme/tiny-private', FILES, { access: 'private' });
    mock.publish('acme/other', FILES);
    expect(mock.requests).toEqual([]);

    const first = await hub.search({ query: ' Tiny ', limit: 2 });
    expect(first.listings).toMatchObject([
      {
        repo: 'acme/tiny-gated',
        gated: true,
        parameters: 7e9,
        likes: 3,
        updatedAt: Date.parse(card.lastModified),
        forText: true,
      },
      { repo: 'acme/tiny-painter', gated: false, forText: false },
    ]);
    expect(await hub.search({ query: 'Tiny', limit: 2, cursor: first.cursor ?? '' })).toMatchObject({
      listings: [{ repo: 'acme/tiny-odd', likes: 0, updatedAt: null, parameters: null }],
      cursor: null,
    });
    expect(mock.requests).toHaveLength(2);
  });

  test('takes its words as words, and a pasted link for its repository', async () => {
    const { mock, found } = await setUpSearch();
    mock.publish('acme/tiny', FILES);
    const words = 'x&search=tiny&author=acme#%';
    expect(await found(words)).toEqual([]);
    expect(new URL(mock.requests[0].url, mock.endpoint).searchParams.getAll('search')).toEqual([words]);
    expect(await found('https://huggingface.co/acme/tiny/tree/main')).toEqual(['acme/tiny']);
    expect(await found('')).toEqual(['acme/tiny']);
  });

  test('leaves out a result whose name is no repository', async () => {
    const { mock, found } = await setUpSearch();
    const entries = [{ id: '../../settings' }, null, { id: 'a/\x1b[2J' }, { id: 'acme/tiny' }];
    mock.refusals.push({ status: 200, content: Buffer.from(JSON.stringify(entries)) });
    expect(await found('')).toEqual(['acme/tiny']);
  });

  test('names a rate limit with its end, a sign-in page, and the lack of a network', async () => {
    const { hub, mock } = await setUpSearch();
    const problem = async () => (await answerOf(hub.search({ query: 'a' }))).problem;
    mock.limit(42);
    const before = Date.now();
    const limited = await problem();
    expect(limited).toMatchObject({ kind: 'limited', message: expect.stringContaining('Try again in 42 s') });
    expect(limited.retryAt).toBeGreaterThanOrEqual(before + 42_000);
    expect(mock.requests).toHaveLength(1);

    mock.refusals.push({ status: 200, content: Buffer.from('<html>Sign in') }, { status: 404 });
    for (const { message } of [await problem(), await problem()])
      expect(message).toContain('as a model hub does');
    await mock.close();
    expect(await problem()).toEqual({
      kind: 'offline',
      message: `Could not reach ${new URL(mock.endpoint).host}: the connection was refused. Check your connection.`,
    });
  });
});

test('quantisations come in plain words, a split one as one, and without projectors', async () => {
  const { hub, mock } = await setUpSearch();
  const parts = Object.entries(await splitGguf(3));
  mock.publish('acme/m', {
    'm-IQ2_XS.gguf': 'a',
    'm-UD-Q4_K_XL.gguf': 'ab',
    'mmproj-F16.gguf': GGUF,
    'm-imatrix.gguf': GGUF,
    'README.md': '',
    ...Object.fromEntries(parts.map(([name, content]) => [`Q8_0/${name}`, content])),
    'BF16/m-00002-of-00002.gguf': 'abc',
  });
  const bytes = parts.reduce((sum, [, content]) => sum + content.length, 0);
  expect(await hub.quantizations(main('acme/m'))).toMatchObject([
    { reference: 'hf:acme/m:IQ2_XS', quality: 'Smallest, and clearly worse', common: false },
    { reference: 'hf:acme/m:UD-Q4_K_XL', quality: 'Good, and the usual choice' },
    { selector: 'BF16', quality: 'The original, uncompressed', parts: 2, whole: false },
    { selector: 'Q8_0', quality: 'As good as the original', parts: 3, bytes, whole: true, common: true },
  ]);
  expect(mock.downloads()).toEqual([]);
});

describe('a saved token', () => {
  test('opens gated and private repositories, for a download too, until it is removed', async () => {
    const { hub, mock, library, found } = await setUpSearch();
    mock.publish('acme/gated', FILES, { access: 'gated' });
    mock.publish('acme/private', FILES, { access: 'private' });
    const kindOf = async (repo: string) => (await answerOf(hub.quantizations(main(repo)))).problem?.kind;
    expect([await kindOf('acme/gated'), await kindOf('acme/private')]).toEqual(['gated', 'missing']);
    expect(await hub.saveToken(STRANGER_TOKEN)).toBe('stranger');
    await expect(library.resolve('hf:acme/gated')).rejects.toThrow(
      'the account that the saved token belongs to',
    );

    expect(await hub.saveToken(` ${HUB_TOKEN}\n`)).toBe('acme');
    expect(hub.access()).toEqual({ endpoint: mock.endpoint, token: 'saved' });
    expect(await found('acme')).toEqual(['acme/gated', 'acme/private']);
    expect((await library.resolve('hf:acme/gated')).name).toBe('m');
    expect(mock.downloads().map(({ authorization }) => authorization)).toEqual([undefined]);

    hub.removeToken();
    expect(await found('acme')).toEqual(['acme/gated']);
  });

  test('is refused if the hub refuses it, gives way to HF_TOKEN, and never goes to another hub', async () => {
    const { hub, mock } = await setUpSearch();
    await expect(hub.saveToken('hf_wrong')).rejects.toThrow(/^(?!.*hf_wrong).*does not accept that token/);
    await expect(hub.saveToken('hf_a b')).rejects.toThrow('a character that no token has');
    expect(hub.access().token).toBe('none');
    await hub.saveToken(HUB_TOKEN);

    vi.stubEnv('HF_TOKEN', 'hf_expired');
    expect((await answerOf(hub.search({ query: '' }))).problem.kind).toBe('token');
    await expect(hub.saveToken(HUB_TOKEN)).rejects.toThrow('HF_TOKEN is set');

    vi.stubEnv('HF_TOKEN', '').stubEnv('HF_ENDPOINT', `${mock.endpoint}/mirror`);
    await answerOf(hub.search({ query: '' }));
    expect(mock.requests.at(-1)).toMatchObject({
      url: expect.stringContaining('/mirror/'),
      authorization: undefined,
    });
  });
});

test('gesso search lists repositories, and then what fits of one', async () => {
  const { mock, env } = await setUpSearch();
  mock.publish('acme/tiny', { 'm-Q4_K_M.gguf': GGUF, ...FILES }, { card: { downloads: 12_345 } });
  mock.publish('acme/tiny-2', FILES);
  const run = (...args: string[]) => gesso(['search', ...args], { env });
  const cells = (text: string) =>
    text
      .trimEnd()
      .split('\n')
      .slice(1)
      .map((row) => row.split(/ {2,}/));

  const listed = await run('tiny', '--limit', '1');
  expect(cells(listed.stdout)).toEqual([['acme/tiny', '-', '12.3K', '-']]);
  expect(listed.stderr).toContain('raise --limit');
  const fitted = await run('acme/tiny', '--context-length', '256');
  expect(cells(fitted.stdout).map((row) => [row[0], ...row.slice(3)])).toEqual([
    ['Q4_K_M', expect.stringMatching(/^Fits/), 'Good, and the usual choice'],
    ['Q8_0', expect.stringMatching(/^Fits/), 'As good as the original', 'recommended'],
  ]);
  expect(fitted.stderr).toMatch(/context of 256 tokens.*gesso pull hf:acme\/tiny:Q8_0/s);
  expect(await run('tiny', '--context-length', '256')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('needs a repository'),
  });
});
