import { join } from 'node:path';
import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { zipSync } from 'fflate';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { textOf } from '../../../contract/parts.ts';
import { readTree } from '../../../main/store/tables/chat-trees.ts';
import { importSources, readChats } from '../../../main/workspace/exchange/import-sources.ts';
import { jsonItems, MAX_DEPTH } from '../../../main/workspace/exchange/json-items.ts';
import { findOtherAppsChats, sourcesOf } from '../../../main/workspace/exchange/sources.ts';
import { FULL } from '../../support/full.ts';
import { gesso, temporaryHome } from '../../support/home.ts';
import {
  answered,
  appFiles,
  asked,
  block,
  BREAD,
  installApps,
  jsonLines,
  KNOTS,
  KNOTS_LINES,
  line,
  part,
  START,
  turn,
} from './other-apps.ts';
import { bytesOf, emptyApp, outline, parse, SAMPLES, source } from './support.ts';

const JAN = jsonLines([KNOTS, ...KNOTS_LINES]);

const takeAll = ({ database }, sources) =>
  importSources(database, sources, new AbortController().signal, () => undefined);
const shown = ({ chats }, id: string) => chats.get(id).messages.map(({ parts }) => textOf(parts));

describe('a chat from LM Studio', () => {
  test('keeps its versions, reasoning, system prompt and settings, and counts what it leaves out', async () => {
    const { trees, leftOut } = await parse(BREAD);
    const question = 'Why is it flat? Café ☕\n\n[Image left out]';
    const answer = 'Let me look.\n\nOld yeast.';
    expect(outline(trees[0])).toEqual([
      [null, 'user', question],
      [question, 'assistant', 'Too cold.'],
      [question, 'assistant', answer],
      [question, 'assistant', 'No salt.'],
      [answer, 'user', 'And this?\n\n[File left out: recipe.pdf]'],
    ]);
    expect(trees[0]).toMatchObject({
      title: 'Bread',
      pinned: true,
      createdAt: START,
      updatedAt: START + 99_000,
      systemPrompt: 'You are a baker.',
      leafId: trees[0].messages[4].id,
      messages: [
        { createdAt: START + 10_000 },
        { status: 'stopped' },
        {
          parts: [{ type: 'reasoning', text: 'Yeast, perhaps.' }, { type: 'text' }],
          model: 'qwen/qwen3-4b',
          createdAt: START + 20_000,
        },
        { parts: [{ type: 'reasoning', text: 'Hm.' }, { type: 'text' }], status: 'complete' },
        {},
      ],
    });
    expect(trees[0].settings).toEqual({ temperature: 0.3, top_p: 1 });
    expect(leftOut).toEqual({
      images: 1,
      files: 1,
      tools: 2,
      citations: 1,
      settings: 1,
      presets: 1,
      notes: 1,
      drafts: 1,
    });
  });

  test('may have its system prompt in an older field or a message, and a bad setting costs only itself', async () => {
    const fields = [
      { key: 'llm.prediction.temperature', value: 'warm' },
      { key: 'llm.prediction.topKSampling', value: 5 },
    ];
    const messages = [turn(0, { ...asked('Be kind.'), role: 'system' }), turn(0, asked('Hi'))];
    const { trees, leftOut } = await parse({
      systemPrompt: 'Be brief.',
      messages,
      perChatPredictionConfig: { fields },
    });
    expect(trees).toMatchObject([
      { systemPrompt: 'Be brief.\n\nBe kind.', settings: { top_k: 5 }, title: 'Hi' },
    ]);
    expect(leftOut).toEqual({ fields: 1 });
  });

  test('that is renamed, carried on or edited there gains only what is new', async () => {
    const app = emptyApp();
    const chat = (name: string, ...turns: object[]) => ({ name, createdAt: START, messages: turns });
    const [question, reply] = [turn(0, asked('A')), turn(0, answered(1, block('B')))];
    const { id } = (await app.take(chat('One', question, reply))).latest;
    expect(await app.take(chat('Two', question, reply))).toMatchObject({ added: 0, unchanged: 1 });
    expect(await app.take(chat('Two', question, reply, turn(0, asked('C'))))).toMatchObject({ updated: 1 });
    expect(readTree(app.database, id).messages).toHaveLength(3);
    expect(await app.take(chat('Two', question, turn(0, answered(1, block('Mine')))))).toMatchObject({
      updated: 1,
    });
    expect([shown(app, id), readTree(app.database, id).messages.length]).toEqual([['A', 'Mine'], 4]);
  });

  test('has a message for each version, alike or not, and shows those that were chosen', async () => {
    const turns = fc.array(
      fc.tuple(fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 4 }), fc.nat()),
      { minLength: 1 },
    );
    await fc.assert(
      fc.asyncProperty(turns, async (given) => {
        const messages = given.map(([texts, choice], index) =>
          turn(
            choice % texts.length,
            ...texts.map((words) => (index % 2 ? answered(1, block(words)) : asked(words))),
          ),
        );
        const [tree] = (await parse({ createdAt: START, messages })).trees;
        const byId = new Map(tree.messages.map((message) => [message.id, message]));
        const branch = [];
        for (let at = byId.get(tree.leafId); at; at = byId.get(at.parentId)) branch.unshift(textOf(at.parts));
        expect(byId.size).toBe(given.flatMap(([texts]) => texts).length);
        expect(branch).toEqual(given.map(([texts, choice]) => texts[choice % texts.length]));
      }),
      SAMPLES,
    );
  });
});

describe('a thread from Jan', () => {
  test('keeps its versions, reasoning, instructions and settings, and counts what it leaves out', async () => {
    const { trees, leftOut } = await parse(JAN);
    const second = '[File left out: rope, old.pdf]\n\nLike so?\n\n[Image left out]';
    expect(outline(trees[0])).toEqual([
      [null, 'user', 'Which knot? ⚓'],
      ['Which knot? ⚓', 'assistant', 'A bowline.'],
      ['Which knot? ⚓', 'assistant', 'A hitch.'],
      ['A bowline.', 'user', second],
      [second, 'assistant', ''],
    ]);
    expect(trees[0]).toMatchObject({
      title: 'Knots',
      pinned: true,
      createdAt: START,
      updatedAt: START + 60_000,
      systemPrompt: 'You are a sailor.',
      leafId: trees[0].messages[4].id,
      messages: [
        {},
        { parts: [{ type: 'reasoning', text: 'A loop.' }, { type: 'text' }], model: 'Jan-v3-4B' },
        { parts: [{ type: 'reasoning', text: 'Hm.' }, { type: 'text' }], status: 'length' },
        {},
        { status: 'failed', error: 'No key.' },
      ],
    });
    expect(trees[0].settings).toEqual({ temperature: 0.7, top_k: 20 });
    expect(leftOut).toEqual({ tools: 1, files: 1, images: 1, recordings: 1, settings: 1 });
  });

  const channels = '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>B';
  test.each([
    [
      'names no parents',
      [
        line('a', 'user', 'A'),
        line('t', 'tool', 'X'),
        line('b', 'assistant', channels),
        line('c', 'user', 'C'),
      ],
    ],
    [
      'has a line twice',
      [
        line('a', 'user', 'A'),
        line('b', 'assistant', ''),
        line('b', 'assistant', [part('B')]),
        line('c', 'user', 'C'),
      ],
    ],
    [
      'has a reply that lost its parent',
      [
        line('a', 'user', 'A', { parentId: null }),
        line('b', 'assistant', 'B', { parentId: null }),
        line('c', 'user', 'C', { parentId: 'a' }),
      ],
    ],
  ])('that %s reads in order', async (_, lines) => {
    expect(outline((await parse(jsonLines(lines))).trees[0])).toEqual([
      [null, 'user', 'A'],
      ['A', 'assistant', 'B'],
      ['B', 'user', 'C'],
    ]);
  });

  test('is joined by its id in either order, and half of one says what it lacks', async () => {
    const files = [source('messages.jsonl', jsonLines(KNOTS_LINES)), source('renamed', KNOTS)];
    const app = emptyApp();
    expect((await takeAll(app, [files[1]])).problems).toEqual([expect.stringContaining('Import both files')]);
    const { latest, problems } = await takeAll(app, files);
    expect([readTree(app.database, latest.id).title, problems]).toEqual(['Knots', []]);
    expect(await takeAll(app, files.toReversed())).toMatchObject({ added: 0, unchanged: 1 });
    expect(await takeAll(app, [files[0]])).toMatchObject({ unchanged: 1, leftOut: { threads: 1 } });
    expect((await app.take(JAN.slice(0, -9))).problems).toEqual([expect.stringContaining('cut short')]);
  });

  test('counts towards the limit of a chat with all its lines', async () => {
    function* lines(count: number, length: number) {
      const bytes = bytesOf(jsonLines([line('a', 'user', 'a'.repeat(length))]));
      for (let index = 0; index < count; index++) yield bytes;
    }
    const read = (isHolding: boolean) =>
      Array.fromAsync(jsonItems(Readable.from(lines(20, 1e5)), 1e6, () => isHolding));
    expect(await read(false)).toHaveLength(20);
    await expect(read(true)).rejects.toThrow('over the limit');
    if (FULL)
      await expect(Array.fromAsync(readChats(Readable.from(lines(101, 1e6))))).rejects.toThrow(
        'over the limit of 100 MB',
      );
  });
});

/** The path of every value within one. */
function pathsIn(value: unknown): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [
    [key],
    ...pathsIn(item).map((path) => [key, ...path]),
  ]);
}

describe.each([
  ['LM Studio', [BREAD]],
  ['Jan', [KNOTS, ...KNOTS_LINES]],
])('with any one field of a file from %s', (_, items) => {
  const paths = fc.constantFrom(...pathsIn(items).filter((path) => path.length > 1));
  const withValue = (path: string[], value: unknown) => {
    const copy = structuredClone(items);
    path.slice(0, -1).reduce((parent, key) => parent[key], copy)[path.at(-1)] = value;
    return jsonLines(copy);
  };

  test('spoilt, the chat is stored and opens, and is not stored twice', async () => {
    const app = emptyApp();
    const sparing = paths.filter((path) => path.join() !== '0,messages');
    await fc.assert(
      fc.asyncProperty(sparing, fc.jsonValue({ maxDepth: 2 }), async (path, value) => {
        const { problems, latest } = await app.take(withValue(path, value));
        expect(problems.filter((problem) => !problem.includes('Import both files'))).toEqual([]);
        expect(shown(app, latest.id).length).toBeGreaterThan(0);
        expect(await app.take(withValue(path, value))).toMatchObject({ added: 0, updated: 0 });
      }),
      SAMPLES,
    );
  });

  test('nested past the limit, the file is refused', async () => {
    const deep = JSON.parse('['.repeat(MAX_DEPTH) + ']'.repeat(MAX_DEPTH));
    await fc.assert(
      fc.asyncProperty(paths, async (path) => {
        await expect(parse(withValue(path, deep))).rejects.toThrow('more than 128 levels');
      }),
      SAMPLES,
    );
  });
});

test('the chats of both apps come from an archive, a folder and their usual places alike', async () => {
  const app = emptyApp();
  const files = Object.entries(appFiles()).map(([name, content]) => [name, bytesOf(content)]);
  expect(await app.take(zipSync(Object.fromEntries(files)), 'both.zip')).toMatchObject({
    added: 2,
    leftOut: { empty: 1 },
    problems: [],
  });
  expect(app.chats.list.value.map(({ title }) => title)).toEqual(['Bread', 'Knots']);

  const folder = temporaryHome();
  const environment = installApps(folder);
  expect(
    await gesso(['chat', 'import', join(folder, '.lmstudio'), environment.APPDATA], { home: app.home }),
  ).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /^No new chats. 2 chats were already here.\nLeft out: .*2 settings, 1 preset choice/,
    ),
  });

  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  expect(await findOtherAppsChats()).toEqual([
    { app: 'LM Studio', chats: 1 },
    { app: 'Jan', chats: 2 },
  ]);
  expect(await takeAll(app, await sourcesOf('Jan'))).toMatchObject({ unchanged: 1, problems: [] });
  vi.stubEnv('GESSO_FIND_MODELS', 'off');
  expect([await findOtherAppsChats(), await sourcesOf('Jan')]).toEqual([[], []]);
});
