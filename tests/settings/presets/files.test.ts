import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { exportPreset, MAX_PRESET_BYTES, presetFieldsSchema } from '../../../contract/presets.ts';
import { STAGES } from '../../../contract/settings.ts';
import { readPresetOffThread } from '../../../main/settings/presets/import/read-preset.ts';
import { FULL } from '../../support/full.ts';
import { FIXTURES, fixtureText, read, readFixture } from './support.ts';

const RUNS = { seed: 7, numRuns: FULL ? 5000 : 200 };

const ENCODINGS = [
  (text: string) => Buffer.from(text),
  (text: string) => Buffer.from(`\uFEFF${text}`),
  (text: string) => Buffer.from(text, 'utf16le'),
  (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
];

/** Ways to edit a file that must not change what it means. */
const EDITS = {
  json: [
    (text: string) => text.replaceAll(/(?<=": )(-?[\d.]+|true|false)\b/g, '"$1"'),
    (text: string) => text.replaceAll(/"\w+":(?= )/g, (key) => key.toUpperCase()),
    (text: string) => text.replaceAll(/\n(?= *[}\]])/g, ',\n'),
    (text: string) => text.replaceAll(/^ +/gm, (indent) => '\u00A0'.repeat(indent.length)),
    (text: string) => `// Mine\n${text.replaceAll('\n', ' /* a */ // b\n')}`,
  ],
  yaml: [
    (text: string) => text.replaceAll(/(?<=: )[\d.]+$/gm, '"$&"'),
    (text: string) => text.replaceAll(/^\w+/gm, (key) => key.toUpperCase()),
    (text: string) => text.replaceAll(/(?<=^\w+:) /gm, '\u00A0'),
    (text: string) => `# Mine\n---\n${text.replaceAll('\n', ' # a\n')}`,
  ],
  modelfile: [
    (text: string) => text.replaceAll(/(?<=^PARAMETER \w+ )[\d.-]+$/gm, '"$&"'),
    (text: string) => text.replaceAll(/^(FROM|SYSTEM|PARAMETER)/gm, (name) => `  ${name.toLowerCase()}`),
    (text: string) => `\n\n# Mine\n${text.trimEnd()}`,
    (text: string) => text.replaceAll(/^ *PARAMETER .*$|(?<=\S)"""$/gim, '$& # A note'),
  ],
};

const fenced = (text: string) => `\`\`\`text\n${text}\n\`\`\`\n`;
const editsFor = (name: string) =>
  name.endsWith('.json') ? EDITS.json : name.endsWith('.yaml') ? EDITS.yaml : EDITS.modelfile;

/** Warnings quote the file, so they differ in just the ways that it does. */
function meaning({ warnings, ...preset }: ReturnType<typeof read>) {
  return { ...preset, warnings: warnings.map((warning) => /^\S+/.exec(warning)?.[0].toLowerCase()) };
}

/** Either a preset that can be stored, or one line in our own words. */
function expectPresetOrCause(content: unknown) {
  let preset;
  try {
    preset = read(content);
  } catch (error) {
    expect((error as Error).message).toMatch(/^file was not imported\. \P{Cc}{10,400}$/u);
    expect((error as Error).cause?.constructor).toBe(Error);
    return;
  }
  expect(presetFieldsSchema.safeParse(preset).error).toBeUndefined();
  for (const warning of preset.warnings) expect(warning).toMatch(/^\P{Cc}{10,400}$/u);
}

describe('a file as people save it', () => {
  test('gives the same preset in any encoding, line ending, letter case and quoting', async () => {
    const edited = fc
      .constantFrom(...FIXTURES)
      .chain((name) => fc.tuple(fc.constant(name), fc.subarray([...editsFor(name), fenced])));
    await fc.assert(
      fc.property(
        edited,
        fc.constantFrom('\n', '\r\n', '\r'),
        fc.constantFrom(...ENCODINGS),
        ([name, edits], ending, encode) => {
          const text = edits.reduce((earlier, edit) => edit(earlier), fixtureText(name));
          expect(meaning(read(encode(text.replaceAll('\n', ending))))).toEqual(meaning(readFixture(name)));
        },
      ),
      RUNS,
    );
  });

  test.each([
    'SYSTEM "Be kind." # Mine\nPARAMETER top_k 7\nPARAMETER stop "END"',
    'SYSTEM """Be kind."""  # Mine\nPARAMETER top_k 7\nPARAMETER stop """END"""',
    'SYSTEM “Be kind.”\nPARAMETER top_k “7”\nPARAMETER stop “END” # Mine',
    'SYSTEM Be kind.\nPARAMETER top_k 7\nPARAMETER stop END # Mine',
  ])('may have a comment after a value, and curled quotes: %j', (text) => {
    expect(read(`${text}\nPARAMETER stop ### User #1`)).toMatchObject({
      systemPrompt: 'Be kind.',
      settings: { top_k: 7, stop: ['END', '### User #1'] },
      warnings: [],
    });
  });

  test('may set a single thing, and is told of a setting in the wrong place', () => {
    expect(read('xtc_threshold: 0.2').settings.xtc_threshold).toBe(0.2);
    expect(read({ name: 'Bard', content: 'Sing to {{user}}.', post_history: '' })).toMatchObject({
      name: 'Bard',
      systemPrompt: 'Sing to {{user}}.',
      warnings: [expect.stringContaining('{{user}}')],
    });
    expect(read({ operation: { fields: [] }, temperature: 0.1, importedTimeStamp: 1 }).warnings).toEqual([
      expect.stringMatching(/^temperature \(0.1\) was left out/),
    ]);
  });

  test('is read as Windows-1252 only with a warning, and may have a decimal comma', () => {
    expect(read(Buffer.from('SYSTEM Caf\xe9 \x80\nPARAMETER temperature 0,7', 'latin1'))).toMatchObject({
      systemPrompt: 'Café €',
      settings: { temperature: 0.7 },
      warnings: [expect.stringContaining('Windows-1252')],
    });
  });
});

describe('a file that cannot be read', () => {
  const bomb = [...'bcdefg']
    .map((name, index) => `${name}: &${name} [${`*${'abcdefg'[index]}, `.repeat(9)}]`)
    .join('\n');

  test.each([
    ['is empty', ' \n', 'It is empty'],
    ['is a model', 'GGUF\x03\0\0\0', 'It is a model'],
    ['is an archive', 'PK\x03\x04\0\0', 'It is not text'],
    ['is a saved page', '<!DOCTYPE html>', 'It is a web page'],
    ['is prose', 'Dear diary', 'It is not a preset'],
    ['is other JSON', '{"name": "x", "version": "1.0.0"}', 'It is not a preset'],
    ["is a model's config", '{"architectures": ["A"], "bos_token_id": 1}', 'generation_config.json'],
    ['is for chat completion', '{"temperature": 1, "prompt_order": []}', 'chat completion presets'],
    [
      'is NovelAI’s',
      '{"repetition_penalty": 2.5, "repetition_penalty_range": 9, "phrase_rep_pen": "off"}',
      'NovelAI',
    ],
    [
      'is NovelAI’s own export',
      '{"presetVersion": 3, "name": "A", "parameters": {"temperature": 1}}',
      'NovelAI',
    ],
    ['is KoboldCpp’s', '{"temperature": 0.7, "rep_pen": 1.1, "max_length": 200}', 'KoboldCpp'],
    ['is RisuAI’s', '{"temperature": 80, "PresensePenalty": 70}', 'RisuAI'],
    ['is Agnaistic’s', '{"temp": 0.8, "repetitionPenalty": 1.1, "gaslight": "Write."}', 'Agnaistic'],
    ['is Jan’s', '{"name": "A", "settings": {"ctx_len": 9}, "parameters": {}, "engine": "llama-cpp"}', 'Jan'],
    ['is llama.cpp’s', '{"temperature": 0.7, "repeat_penalty": 1.1, "dry_base": 2}', 'llama.cpp'],
    ['is a request', '{"temperature": 0.7, "max_tokens": 100}', 'OpenAI'],
    ['is a prompt template', '{"name": "ChatML", "input_sequence": "a"}', 'prompt templates'],
    ['has fields with no key', '{"operation": {"fields": {"temperature": 0.2}}}', 'have a key and a value'],
    ['is from a newer Gesso', '{"gessoPreset": 2}', 'Update Gesso'],
    ['is cut short', '{\n"temp": 1,\n"top_k": 4', 'Line 3 is not valid JSON: a closing } is missing'],
    ['lacks a comma', '{"temp": 1\n"top_k": 4}', 'Line 2 is not valid JSON: a comma is missing'],
    ['has a word for a number', '{"temp": "warm"}', 'temp is "warm", but must be a number'],
    ['has an ambiguous number', 'PARAMETER num_ctx 8,192', 'num_ctx is "8,192", but must be a number'],
    ['repeats a JSON key', '{"temp": 1,\n"temp": 2}', 'Line 2 gives temp a second time'],
    ['repeats a YAML key', 'top_k: 1\ntop_k: 2', 'Line 2 gives top_k a second time'],
    ['spells one key two ways', '{"temp": 1, "TEMP": 2}', 'two values for TEMP: 1 and 2'],
    ['has broken YAML', 'top_k: 1\n  top_p: 2', 'is not valid YAML'],
    ['never closes a quote', 'FROM a\nSYSTEM """Hi', 'The """ on line 2 is never closed'],
    ['has a stray line', 'SYSTEM Hi\nthere', 'Line 2 begins with "there"'],
    ['is too large', `{"temp": 1}${' '.repeat(MAX_PRESET_BYTES)}`, 'over 1 MiB'],
    ['nests JSON too deep', `{"temp": ${'['.repeat(100_000)}`, 'more than 32 levels'],
    ['nests YAML too deep', `top_k: ${'['.repeat(100_000)}`, 'more than 32 levels'],
    ['is YAML without end', `top_k: [${'1,'.repeat(500_000)}]`, 'over 50,000 parts'],
    [
      'has bad escapes',
      `top_k: 1\nx: "a\n  ${'\\q'.repeat(500_000)}"`,
      'Line 3 is not valid YAML: "Invalid escape',
    ],
    ['holds itself', 'top_k: &a [*a]', 'more than 32 levels'],
    ['multiplies aliases', `a: &a [1, 1]\n${bomb}`, 'aliases cannot be followed'],
  ])('because it %s says so', (_case, text, cause) => {
    expect(() => read(text)).toThrow(cause);
  });

  test('is never one that is just within the limits', () => {
    const nested = (depth: number) => `${'['.repeat(depth - 1)}1${']'.repeat(depth - 1)}`;
    for (const wrap of [
      (value: string) => `{"temp": 1, "x": ${value}}`,
      (value: string) => `top_k: 1\nx: ${value}`,
    ]) {
      expect(read(wrap(nested(32))).warnings).toHaveLength(1);
      expect(() => read(wrap(nested(33)))).toThrow('32 levels');
    }
    expect(read('{"temp": 2}'.padEnd(MAX_PRESET_BYTES)).settings.temperature).toBe(2);
    const crowded = Object.fromEntries(Array.from({ length: 150 }, (_, index) => [`key${index}`, 1]));
    expect(read({ temp: 1, ...crowded }).warnings.slice(100)).toEqual(['There are 50 more like these.']);
  });

  test('is never YAML with a prompt of 500 kB', () => {
    const prompt = '"C:\\q" is a path.\n'.repeat(28_000);
    for (const value of [JSON.stringify(prompt), `|\n${prompt.replaceAll(/^(?=.)/gm, '  ')}`])
      expect(read(`gessoPreset: 1\nsystemPrompt: ${value}`).systemPrompt === prompt).toBe(true);
  });

  test('whatever is cut from it or put into it, fails in our own words', async () => {
    const insert = fc.oneof(
      fc.string({ unit: 'binary', maxLength: 4 }),
      fc.constantFrom(...'{}[]":,#&*!|>\n\\\x1b'),
    );
    await fc.assert(
      fc.property(
        fc.constantFrom(...FIXTURES),
        fc.nat(),
        fc.nat(40),
        insert,
        (name, place, cut, inserted) => {
          const text = fixtureText(name);
          const start = place % text.length;
          expectPresetOrCause(text.slice(0, start) + inserted + text.slice(start + cut));
        },
      ),
      RUNS,
    );
  });

  test('whatever value takes the place of another, fails in our own words', async () => {
    await fc.assert(
      fc.property(
        fc.constantFrom(...FIXTURES.filter((name) => name.endsWith('.json'))),
        fc.nat(60),
        fc.jsonValue({ maxDepth: 2 }),
        (name, place, value) => {
          let count = 0;
          expectPresetOrCause(
            JSON.parse(fixtureText(name), (_key, old) => (count++ === place ? value : old)),
          );
        },
      ),
      RUNS,
    );
  });
});

test('a megabyte of banned ids is read while other work goes on', async () => {
  const banned = JSON.stringify(Array.from({ length: 140_000 }, (_, id) => (id % 1000) + 100_000));
  let turns = 0;
  const ticking = setInterval(() => turns++);
  const preset = await readPresetOffThread(
    'file',
    Buffer.from(JSON.stringify({ temp: 1, banned_tokens: banned })),
  );
  clearInterval(ticking);
  expect(Object.keys(preset.settings.logit_bias ?? {})).toHaveLength(1000);
  expect(turns).toBeGreaterThan(0);
  await expect(readPresetOffThread('file', Buffer.from(banned.slice(0, 100_000)))).rejects.toThrow(
    'file was not imported',
  );
});

test('an export is imported without loss', async () => {
  const text = fc.string({ unit: 'binary', minLength: 1 });
  const optional = { requiredKeys: [], noNullPrototype: true };
  const presets = fc.record(
    {
      name: fc.constant('Mine'),
      description: text,
      systemPrompt: text,
      settings: fc.record(
        {
          temperature: fc.double({ min: 0, max: 100, noNaN: true }),
          seed: fc.nat(2 ** 32 - 1),
          thinking: fc.constantFrom(null, true, false),
          reproducible: fc.boolean(),
          stop: fc.array(text),
          dry_sequence_breakers: fc.array(fc.oneof(text, fc.nat())),
          samplers: fc.shuffledSubarray([...STAGES]),
          logit_bias: fc.dictionary(fc.nat().map(String), fc.constantFrom('-inf', -2.5, 0), {
            noNullPrototype: true,
          }),
        },
        optional,
      ),
      canvas: fc.record(
        { reveal: fc.constant('margin'), prefix_cache: fc.boolean(), steps: fc.integer({ min: 1, max: 99 }) },
        optional,
      ),
      load: fc.record({ gpuLayers: fc.nat(99), flashAttention: fc.boolean() }, optional),
    },
    { noNullPrototype: true },
  );
  await fc.assert(
    fc.property(presets, (preset) => {
      expect(read(exportPreset({ ...preset, id: '', builtIn: false, warnings: [] }))).toEqual({
        ...preset,
        warnings: [],
      });
    }),
    RUNS,
  );
});
