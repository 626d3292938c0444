import * as fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { textOf, textParts } from '../../../contract/parts.ts';
import { inTransaction } from '../../../main/store/sqlite/database.ts';
import { insertAttachment } from '../../../main/store/tables/attachments.ts';
import { insertTree, readTree } from '../../../main/store/tables/chat-trees.ts';
import { newMessage } from '../../../main/store/tables/messages.ts';
import { derivedId } from '../../../main/support/derived-id.ts';
import { toGesso } from '../../../main/workspace/exchange/gesso.ts';
import { conversation, thread } from './chatgpt-export.ts';
import { emptyApp, joined, SAMPLES } from './support.ts';
import { anyParts, TOOL_ROUND } from '../../support/parts.ts';
import { storeChat } from '../chats/support.ts';

const text = fc.string({ unit: 'grapheme' });
const time = fc.integer({ min: 1, max: 2 ** 42 });
const settings = fc.record(
  { temperature: fc.constantFrom(0, 0.7), stop: fc.constant(['END']) },
  { requiredKeys: [] },
);
const file = fc.record({
  name: text,
  text,
  bytes: fc.nat(),
  pages: fc.option(fc.nat()),
  notes: fc.array(text),
});
const message = fc.record({
  parent: fc.option(fc.nat()),
  files: fc.subarray([0, 1]),
  role: fc.constantFrom('user', 'assistant'),
  said: fc.oneof(
    fc.tuple(text, text).map(([content, reasoning]) => textParts(content, reasoning)),
    anyParts,
  ),
  filesAt: fc.constantFrom(0, 0, 1),
  status: fc.constantFrom('complete', 'stopped', 'length', 'failed'),
  error: fc.option(text),
  notices: fc.array(text, { maxLength: 2 }),
  model: fc.option(text),
  settings: fc.option(settings),
  presetName: fc.option(text, { nil: undefined }),
  usage: fc.option(
    fc.record({ prompt_tokens: fc.nat(), cached_tokens: fc.nat(), completion_tokens: fc.nat() }),
  ),
  edited: fc.boolean(),
  createdAt: time,
});
const chat = fc.record({
  title: text.map((title) => `A${title}z`),
  pinned: fc.boolean(),
  preset: fc.constantFrom(undefined, null, 'a-preset'),
  systemPrompt: text,
  settings,
  canvasSettings: fc.constantFrom(undefined, { steps: 8 }),
  createdAt: time,
  updatedAt: time,
  leaf: fc.nat(),
  files: fc.tuple(file, file),
  messages: fc.array(message, { minLength: 1, maxLength: 8 }),
});

let serial = 0;

/** Stores a generated chat under ids that no other has. */
function store(database, { leaf, files, messages, ...fields }) {
  const id = derivedId(String(serial++));
  const attachments = files.map(({ text: body, ...rest }, index: number) => {
    const name = `${serial}.${index}${rest.name}`;
    const attachment = { ...rest, name, id: derivedId(name, `x${body}`) };
    insertAttachment(database, attachment, `x${body}`);
    return attachment;
  });
  const idAt = (index: number) => derivedId(id, String(index));
  const tree = {
    ...fields,
    id,
    leafId: idAt(leaf % messages.length),
    messages: messages.map(({ parent, files: chosen, said, filesAt, ...rest }, index: number) =>
      newMessage({
        ...rest,
        id: idAt(index),
        parentId: parent === null || index === 0 ? null : idAt(parent % index),
        parts: said.toSpliced(
          filesAt,
          0,
          ...chosen.map((which: number) => ({ type: 'file', ...attachments[which] })),
        ),
      }),
    ),
  };
  inTransaction(database, () => insertTree(database, tree));
  return id;
}

test('any chat comes back whole from its JSON, and only once', async () => {
  const [from, to] = [emptyApp(), emptyApp()];
  await fc.assert(
    fc.asyncProperty(chat, async (generated) => {
      const id = store(from.database, generated);
      const json = await joined(from.chatFiles.export(id, 'json'));
      expect(await to.take(json)).toMatchObject({ added: 1, problems: [] });
      expect(readTree(to.database, id)).toEqual(readTree(from.database, id));
      expect(await joined(to.chatFiles.export(id, 'json'))).toBe(json);
      expect(await to.take(json)).toMatchObject({ added: 0, updated: 0, unchanged: 1 });
    }),
    SAMPLES,
  );

  const all = await joined(from.chatFiles.exportAll());
  const restored = emptyApp();
  const { added, leftOut } = await restored.take(all);
  expect({ added, leftOut }).toEqual({ added: SAMPLES.numRuns, leftOut: {} });
  expect(await joined(restored.chatFiles.exportAll())).toBe(all);
});

test('an export has the fields of format 1, and `parts` only where those cannot say it all', async () => {
  const { database, chatFiles, take, chats } = emptyApp();
  const exported = async (parts) =>
    JSON.parse(await joined(chatFiles.export(storeChat(database, ['Q', { parts }]).id, 'json')));
  const plain = await exported(textParts('A', 'Hm'));
  expect(plain).toMatchObject({
    gessoChat: 1,
    messages: [{ content: 'Q' }, { content: 'A', reasoning: 'Hm' }],
  });
  expect(plain.messages[1]).not.toHaveProperty('parts');

  const rich = await exported(TOOL_ROUND);
  expect(rich).toMatchObject({
    gessoChat: 2,
    messages: [{}, { content: 'Let me look.Noon.', parts: TOOL_ROUND }],
  });
  expect(await joined(chatFiles.export(rich.id, 'markdown'))).toMatch(
    /Let me look\.\s+Tool call: clock\s+```json\n\{\}\n```\s+Tool result:\s+```\n12:00\n```\s+Noon\.\s+> 12:00/,
  );

  rich.messages[1].parts.push({ type: 'hologram' }, { type: 'image', hash: 'ab', name: 'clock.png' });
  expect(await take(rich)).toMatchObject({ updated: 1, leftOut: { fields: 1 } });
  expect(chats.get(rich.id).messages[1].parts.at(-1)).toEqual({
    type: 'image',
    hash: 'ab',
    name: 'clock.png',
  });
  expect((await take({ ...rich, gessoChat: 3 })).problems).toEqual([
    expect.stringContaining('A newer Gesso'),
  ]);
});

/** The path of every field in a value. */
function pathsIn(value: unknown, path: string[] = []): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [[...path, key], ...pathsIn(item, [...path, key])]);
}

const OWN = JSON.parse(
  JSON.stringify(
    toGesso(
      {
        ...{ id: 'own', title: 'Own', pinned: true, createdAt: 5, updatedAt: 9, leafId: 'm2' },
        ...{ preset: null, systemPrompt: 'Be brief', settings: { temperature: 0.5, top_k: 3 } },
        messages: [0, 1, 2].map((index) =>
          newMessage({
            id: `m${index}`,
            parentId: index === 0 ? null : `m${index - 1}`,
            role: index % 2 ? 'assistant' : 'user',
            parts: [
              { type: 'file', id: 'f', name: 'a.txt', bytes: 1, pages: null, notes: [] },
              ...textParts(`Message ${index}`),
            ],
            settings: { seed: 1 },
            usage: { prompt_tokens: 1, cached_tokens: 0, completion_tokens: 1 },
          }),
        ),
      },
      () => 'a',
    ),
  ),
);

test.each([
  ['Gesso', OWN, 'id', ['gessoChat', 'messages']],
  ['ChatGPT', conversation('c', thread(3)), 'conversation_id', ['mapping']],
])('no one bad field loses a chat from %s, or more than one message', async (_, sound, idField, vital) => {
  const { take, chats, database } = emptyApp();
  const paths = pathsIn(sound).filter((path) => !vital.includes(path.join('.')));
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom(undefined, null, '', -1, 1e300, 0.5, 'm2', 'n2', '__proto__'),
  );
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...paths), junk, async (path, value) => {
      const damaged = structuredClone({ ...sound, [idField]: `chat ${serial++}` });
      path.slice(0, -1).reduce((object, key) => object[key], damaged)[path.at(-1)] = value;
      const { latest, problems } = await take([damaged]);
      expect(problems).toEqual([]);
      expect(chats.get(latest.id).messages.length).toBeGreaterThan(0);
      const kept = readTree(database, latest.id).messages.flatMap(
        ({ parts }) => textOf(parts).match(/Message \d/g) ?? [],
      );
      expect(kept.length).toBeGreaterThanOrEqual(2);
    }),
    { ...SAMPLES, numRuns: 3 * SAMPLES.numRuns },
  );
});

test('a bad setting or count goes alone, and a reply that was being written is stopped', async () => {
  const { take, chats } = emptyApp();
  const damaged = structuredClone(OWN);
  damaged.settings.top_k = 'many';
  damaged.messages[1].usage.prompt_tokens = null;
  damaged.messages[2].status = 'streaming';
  const { latest, leftOut } = await take(damaged);
  expect(leftOut).toEqual({ fields: 2 });
  expect(chats.get(latest.id).settings).toEqual({ temperature: 0.5 });
  expect(chats.get(latest.id).messages).toMatchObject([{}, { usage: null }, { status: 'stopped' }]);
});

test('Markdown has the branch on show, and no name or open fence breaks it', async () => {
  const { take, chatFiles } = emptyApp();
  const { latest } = await take({
    gessoChat: 1,
    title: '<img src=x>\n# *Plans*',
    systemPrompt: 'Be brief',
    leafId: 'd',
    attachments: [{ id: 'f', name: '![a](b).md', text: '```\ncode\n```' }],
    messages: [
      { id: 'a', parentId: null, role: 'user', content: 'Read this', attachments: ['f'] },
      { id: 'b', parentId: 'a', role: 'assistant', content: 'Another branch' },
      {
        id: 'c',
        parentId: 'a',
        role: 'assistant',
        model: 'tiny',
        reasoning: 'Hm',
        content: '```js\nlet',
        status: 'stopped',
      },
      { id: 'd', parentId: 'c', role: 'user', content: 'Go on' },
    ],
  });
  const html = marked.parse(await joined(chatFiles.export(latest.id, 'markdown')));
  expect(html.replaceAll('>\n', '>')).toBe(
    [
      '<h1>&lt;img src=x&gt; # *Plans*</h1><h2>System prompt</h2><p>Be brief</p>',
      '<h2>You</h2><p>Attached: ![a](b).md</p><pre><code>```\ncode\n```\n</code></pre><p>Read this</p>',
      '<h2>Assistant (tiny)</h2><blockquote><p>Reasoning:</p><p>Hm</p></blockquote>',
      '<pre><code class="language-js">let\n</code></pre><p><em>This reply is unfinished.</em></p>',
      '<h2>You</h2><p>Go on</p>',
    ].join(''),
  );
});
