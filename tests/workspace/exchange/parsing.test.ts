import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textOf } from '../../../contract/parts.ts';
import { parentsFirst } from '../../../main/workspace/exchange/found-chat.ts';
import { readChats } from '../../../main/workspace/exchange/import-sources.ts';
import { jsonItems, MAX_DEPTH } from '../../../main/workspace/exchange/json-items.ts';
import { conversation, EPOCH, said, thread, TRIP } from './chatgpt-export.ts';
import { outline, parse, SAMPLES } from './support.ts';

describe('a chat from ChatGPT', () => {
  test('keeps its branches, times and reasoning, and counts what it leaves out', async () => {
    const { trees, leftOut } = await parse([TRIP]);
    const [tree] = trees;
    const question = 'Where to, in May? Café ☕';
    const answer = 'Let me look.\n\nGo to Porto.';
    expect(outline(tree)).toEqual([
      [null, 'user', question],
      [question, 'assistant', answer],
      [question, 'assistant', 'Stay home.'],
      [answer, 'user', '[Image left out]\n\nPaint this'],
      ['[Image left out]\n\nPaint this', 'assistant', '[Image left out]'],
      [null, 'user', '[File left out: plan.pdf]\n\nIn June?'],
    ]);
    expect(tree).toMatchObject({
      title: 'A trip',
      pinned: true,
      createdAt: EPOCH * 1000,
      leafId: tree.messages[4].id,
    });
    expect(tree.messages[1]).toMatchObject({
      parts: [{ type: 'reasoning', text: 'Mild weather.' }, { type: 'text' }],
      model: 'gpt-4o',
      createdAt: (EPOCH + 4.25) * 1000,
    });
    expect(leftOut).toEqual({ instructions: 1, tools: 3, citations: 1, images: 2, files: 1 });
  });

  test('keeps what was said aloud, code, and citations that have a link', async () => {
    const parts = [
      { content_type: 'audio_transcription', text: 'Hello' },
      { content_type: 'audio_asset_pointer' },
    ];
    const marker = '\uE200cite\uE202turn0news1\uE201';
    const metadata = { content_references: [{ matched_text: marker, alt: '([News](https://example.com))' }] };
    const { trees, leftOut } = await parse(
      conversation('voice', [
        ['a', null, said('user', { content_type: 'multimodal_text', parts })],
        ['b', 'a', said('assistant', `Rain ${marker}【3†source】`, { metadata })],
        ['c', 'b', said('assistant', { content_type: 'code', language: 'python', text: 'print(1)' })],
      ]),
    );
    expect(trees[0].messages.map(({ parts }) => textOf(parts))).toEqual([
      'Hello',
      'Rain ([News](https://example.com))\n\n```python\nprint(1)\n```',
    ]);
    expect(leftOut).toEqual({ recordings: 1, citations: 1 });
  });

  test.each([
    ['characters', (text: string) => Array.from(text).length],
    ['bytes', (text: string) => Buffer.byteLength(text)],
    ['UTF-16 units', (text: string) => text.length],
  ])('keeps the links of old citations, whose places are counted in %s', async (_, count) => {
    const [first, second] = ['🌉 It opened【3†source】', ', and shut【3†source】'];
    const citation = (before: string, metadata: object) => ({ start_ix: count(before) - 10, metadata });
    const citations = [
      citation(first, { title: 'A [long] span', url: 'https://example.com/a_(b)' }),
      citation(first + second, { url: 'https://example.org/' }),
    ];
    const reply = said('assistant', `${first}${second}.`, { metadata: { citations } });
    const { trees, leftOut } = await parse(conversation('old', [['a', null, reply]]));
    expect(textOf(trees[0].messages[0].parts)).toBe(
      String.raw`🌉 It opened ([A \[long\] span](https://example.com/a_\(b\))), and shut ([example.org](https://example.org/)).`,
    );
    expect(leftOut).toEqual({});
  });

  test('is the same with its nodes in any order and no lists of children', async () => {
    const expected = await parse([TRIP]);
    const nodes = Object.values(TRIP.mapping).map(({ children, ...node }) => [node.id, node]);
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(nodes, { minLength: nodes.length }), async (shuffled) => {
        expect(await parse([{ ...TRIP, mapping: Object.fromEntries(shuffled) }])).toEqual(expected);
      }),
      SAMPLES,
    );
  });

  test.each([String(EPOCH), EPOCH * 1000, new Date(EPOCH * 1000).toISOString()])(
    'may give its time as %j',
    async (time) => {
      expect((await parse([{ ...TRIP, create_time: time }])).trees[0].createdAt).toBe(EPOCH * 1000);
    },
  );

  test('that goes round in a loop keeps every message', async () => {
    const [, [, , first], ...rest] = thread(4);
    const { trees, leftOut } = await parse([conversation('loop', [['n0', 'n3', first], ...rest])]);
    expect(trees[0].messages.map(({ parts }) => textOf(parts)).sort()).toEqual(
      [0, 1, 2, 3].map((n) => `Message ${n}`),
    );
    expect(leftOut).toEqual({ fields: 1 });
  });
});

test('any links between nodes give a tree that holds them all, with sound links kept', () => {
  const links = fc.array(fc.option(fc.nat(30)), { maxLength: 25 });
  fc.assert(
    fc.property(links, (parents) => {
      const nodes = parents.map((parent, id) => ({
        id: String(id),
        parentId: parent === null ? null : String(parent),
      }));
      let mended = 0;
      const tree = parentsFirst(nodes, () => mended++);
      const ids = tree.map(({ id }) => id);
      expect(ids.toSorted()).toEqual(nodes.map(({ id }) => id).sort());
      tree.forEach(({ parentId }, index) => expect([null, ...ids.slice(0, index)]).toContain(parentId));
      expect(tree.filter((node) => !nodes.includes(node))).toHaveLength(mended);
    }),
    SAMPLES,
  );
});

describe('a file', () => {
  const json = JSON.stringify([TRIP], null, 1);
  const SAVED = [
    Buffer.from(json),
    Buffer.from(`\uFEFF\r\n${json.replaceAll('\n', '\r\n')}\r\n`),
    Buffer.from(`\uFEFF${json}`, 'utf16le'),
    Buffer.from(json, 'utf16le').swap16(),
    Buffer.from(json.replace('☕', '\\u2615')),
    Buffer.from(JSON.stringify({ conversations: [TRIP] })),
    Buffer.from(`${JSON.stringify(TRIP)}\n`),
  ];

  test('gives the same chats however it was saved, and wherever its chunks end', async () => {
    const expected = await parse(json);
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...SAVED),
        fc.integer({ min: 1, max: 999 }),
        async (bytes, chunkBytes) => {
          expect(await parse(bytes, chunkBytes)).toEqual(expected);
        },
      ),
      { ...SAMPLES, examples: [[SAVED[2], 1]] },
    );
  });

  test('that is cut anywhere says so', async () => {
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: SAVED[0].length - 1 }), async (length) => {
        await expect(parse(SAVED[0].subarray(0, length))).rejects.toThrow('cut short');
      }),
      SAMPLES,
    );
  });

  test.each([
    ['Claude’s', [{ uuid: 'a', name: 'Hi', chat_messages: [] }], 'an export from Claude'],
    ['a newer Gesso’s', { gessoChat: 3, messages: [] }, 'A newer Gesso wrote it (format 3)'],
    ['a preset', { gessoPreset: 1 }, 'not an export from Gesso (as JSON) or from ChatGPT'],
    ['Markdown', '# A trip', 'not an export from Gesso (as JSON) or from ChatGPT'],
    ['chat.html', '<html>', 'Import conversations.json instead'],
    ['blank', ' \n', 'It is empty'],
    ['an empty list', [], 'holds no chats'],
    ['not JSON', '[{"mapping": nothing}]', 'not valid JSON'],
  ])('that is %s is refused by name', (_, content, reason) => expect(parse(content)).rejects.toThrow(reason));

  test('may nest as deep as the limit', async () => {
    const nested = (levels: number) =>
      `{"x":${'['.repeat(levels)}${']'.repeat(levels)},${JSON.stringify(TRIP).slice(1)}`;
    expect((await parse(nested(MAX_DEPTH - 1))).trees).toHaveLength(1);
    await expect(parse(nested(MAX_DEPTH))).rejects.toThrow('more than 128 levels');
  });

  test('with no end is refused as soon as it passes a limit', async () => {
    function* endless(start: string, repeated: string) {
      yield Buffer.from(start);
      for (;;) yield Buffer.from(repeated.repeat(1000));
    }
    const from = (start: string, repeated: string) => Readable.from(endless(start, repeated));
    await expect(Array.fromAsync(readChats(from('[', '[')))).rejects.toThrow('levels deep');
    await expect(Array.fromAsync(readChats(from('[', '1,')))).rejects.toThrow('not an export');
    await expect(Array.fromAsync(jsonItems(from('["', 'a'), 1e6))).rejects.toThrow(
      'over the limit of 1.0 MB',
    );
  });
});
