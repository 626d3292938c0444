import { Command } from 'commander';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { changeSettings, SETTINGS_GUIDE } from '../../contract/settings-guide.ts';
import {
  DEFAULT_SETTINGS,
  parseSettings,
  resolveSettings,
  type SettingsPatch,
} from '../../contract/settings.ts';
import { addSettingFlags, settingsFromFlags } from '../../main/frontends/cli/setting-flags.ts';
import { sequencesWithin, spellBreakers } from '../../main/sampler/breakers.ts';
import { prepareSampler } from '../../main/sampler/sampler.ts';
import { blankVocabulary } from './support/peer.ts';

afterEach(() => vi.unstubAllEnvs());

const breakerSequences = (texts, vocabulary) => sequencesWithin(spellBreakers(texts, vocabulary), () => true);

describe('one value, several spellings', () => {
  test.each([[['\n', ':']], ['["\\n", ":"]'], ['"\\n", ":"']])('DRY breakers as %j', (breakers) => {
    expect(parseSettings({ dry_sequence_breakers: breakers })).toEqual({
      dry_sequence_breakers: ['\n', ':'],
    });
  });

  test.each([[['top_k', 'typ_p', 'temp']], ['Top-K;typ;temperature'], ['topk\ntypical_p,temp,adaptive_p']])(
    'stages as %j',
    (samplers) => {
      expect(parseSettings({ samplers })).toEqual({ samplers: ['top_k', 'typical_p', 'temperature'] });
    },
  );

  test('a single stop, and biases in pairs', () => {
    expect(
      parseSettings({
        stop: 'END',
        logit_bias: [
          [3, 1.5],
          [4, false],
        ],
      }),
    ).toEqual({ stop: ['END'], logit_bias: { 3: 1.5, 4: '-inf' } });
  });
});

test.each([
  [{ top_p: 1.5 }, 'top_p must be a number from 0 to 1'],
  [{ top_k: 2.5 }, 'top_k must be a whole number'],
  [{ topp: 1 }, 'there is no setting called topp'],
  [{ samplers: ['tfs_z'] }, 'samplers.0 must be one of penalties'],
  [{ samplers: ['temp', 'temperature'] }, 'samplers must not name a stage twice'],
  [{ dry_sequence_breakers: '[1, ' }, 'dry_sequence_breakers must be a list'],
  [{ logit_bias: { cat: 1 } }, 'must map token ids to biases'],
  [[], 'settings must be an object'],
])('%j is refused in plain words', (input, message) => {
  expect(() => parseSettings(input)).toThrow(message);
});

describe('flags', () => {
  function parse(...args: string[]) {
    const command = new Command().exitOverride();
    addSettingFlags(command);
    return settingsFromFlags(command.parse(args, { from: 'user' }).opts());
  }

  test('reach every numeric setting, and set nothing unasked', () => {
    const numbers = Object.entries(DEFAULT_SETTINGS).filter(([, value]) => typeof value === 'number');
    const args = numbers.flatMap(([name, value]) => [
      `--${name.replaceAll('_', '-')}`,
      JSON.stringify(value),
    ]);
    expect(parse(...args)).toEqual(Object.fromEntries(numbers));
    expect(parse()).toEqual({});
  });

  test('take lists, biases and switches', () => {
    expect(parse('--stop', 'a,b', '--stop', 'c', '--logit-bias', '7=-inf', '--logit-bias', '8=2')).toEqual({
      stop: ['a,b', 'c'],
      logit_bias: { 7: '-inf', 8: 2 },
    });
    expect(parse('--samplers', 'temp,top_k', '--ignore-eos', '--no-reproducible')).toEqual({
      samplers: ['temperature', 'top_k'],
      ignore_eos: true,
      reproducible: false,
    });
    expect(parse('--dry-sequence-breakers', '["\\n"]')).toEqual({ dry_sequence_breakers: ['\n'] });
    expect(parse('--stop', '\\n\\n', '--temperature', '-1')).toEqual({ stop: ['\n\n'], temperature: -1 });
    expect(parse('--dry-sequence-breakers', '"')).toEqual({ dry_sequence_breakers: ['"'] });
  });

  test('refuse what is no number', () => {
    expect(() => parse('--temperature', 'warm')).toThrow('temperature must be a number');
    expect(() => parse('--top-k', '')).toThrow('top_k must be a whole number');
    expect(() => parse('--logit-bias', '7')).toThrow('such as 42=1.5');
  });
});

describe('controls', () => {
  test('every slider stays within what its setting accepts', () => {
    for (const [name, { slider }] of Object.entries(SETTINGS_GUIDE)) {
      for (const value of slider ? [slider.min, slider.max] : [])
        expect(parseSettings({ [name]: value })).toEqual({ [name]: value });
    }
  });

  test('turning DRY on selects the whole context, unless a window was chosen', () => {
    expect(changeSettings({}, { dry_multiplier: 0.8 })).toEqual({
      dry_multiplier: 0.8,
      dry_penalty_last_n: -1,
    });
    expect(changeSettings({ dry_penalty_last_n: 99 }, { dry_multiplier: 0.8 }).dry_penalty_last_n).toBe(99);
    expect(changeSettings({ dry_multiplier: 0.8 }, { dry_multiplier: 1 })).toEqual({ dry_multiplier: 1 });
  });
});

describe('preparing a sampler', () => {
  const prepare = (patch: SettingsPatch) => prepareSampler(resolveSettings(patch), blankVocabulary(10));

  test('runs only the stages that are on, and the defaults without remark', () => {
    expect(prepare({})).toMatchObject({
      config: { stages: ['top_k', 'top_p', 'min_p', 'temperature'] },
      outcomes: [],
    });
  });

  test.each<[SettingsPatch, string]>([
    [{ samplers: ['top_k', 'top_p', 'temperature'] }, 'sampler.unlisted.min_p'],
    [{ mirostat: 1 }, 'sampler.mirostat-bypass'],
    [{ repeat_penalty: 1.2, repeat_last_n: 0 }, 'sampler.idle.penalties'],
    [{ dry_multiplier: 1, dry_penalty_last_n: 0 }, 'sampler.idle.dry'],
    [{ xtc_probability: 1, xtc_threshold: 0.6 }, 'sampler.idle.xtc'],
  ])('says when a setting of %j will have no effect', (patch, kind) => {
    expect(prepare(patch).outcomes.map((outcome) => outcome.kind)).toEqual([kind]);
  });

  test('refuses token ids that the model lacks', () => {
    expect(() => prepare({ logit_bias: { 10: 1 } })).toThrow(
      'logit_bias names token 10, but token ids here run from 0 to 9',
    );
    expect(() => prepare({ dry_multiplier: 1, dry_sequence_breakers: [12] })).toThrow('names token 12');
  });

  test('GESSO_SAMPLER wins over the chosen back end, and a wrong value lists the right ones', () => {
    expect(prepareSampler(DEFAULT_SETTINGS, blankVocabulary(1), 'reference').config.backend).toBe(
      'reference',
    );
    vi.stubEnv('GESSO_SAMPLER', 'cpu');
    expect(prepareSampler(DEFAULT_SETTINGS, blankVocabulary(1), 'reference').config.backend).toBe('cpu');
    for (const name of ['accelerate', 'metal', 'cuda']) {
      vi.stubEnv('GESSO_SAMPLER', name);
      expect(prepare({}).config.backend).toBe(name);
    }
    vi.stubEnv('GESSO_SAMPLER', 'quantum');
    expect(() => prepare({})).toThrow(
      /GESSO_SAMPLER=quantum is not .* reference, cpu, accelerate, metal, cuda/,
    );
  });

  test('a breaker may span tokens, even inside a character, and is looked up once', () => {
    const pieces = [[0x61], [0x61, 0xc3], [0xa9], [0x21], [0xc3, 0xa9, 0x21, 0x21]].map((bytes) =>
      Uint8Array.from(bytes),
    );
    const piece = vi.fn((token: number) => pieces[token] ?? new Uint8Array());
    const vocabulary = {
      size: 5,
      endTokens: [],
      piece,
      tokenize: (text: string) => Int32Array.from(text, () => 3),
    };
    expect(breakerSequences(['é!'], vocabulary)).toEqual([[1, 2, 3], [4]]);
    expect(breakerSequences(['é!'], vocabulary)).toEqual([[1, 2, 3], [4]]);
    expect(piece).toHaveBeenCalledTimes(5);
  });

  test('the rest of a breaker is tokenized once, however many tokens end with its start', () => {
    const pieces = ['a', 'ba', 'ca', 'x'];
    const tokenize = vi.fn(() => Int32Array.of(3));
    const piece = (token: number) => Buffer.from(pieces[token] ?? '');
    const sequences = breakerSequences(['ax'], { size: pieces.length, endTokens: [], piece, tokenize });
    expect(sequences).toEqual([0, 1, 2].map((token) => [token, 3]));
    expect(tokenize).toHaveBeenCalledExactlyOnceWith('x');
  });

  test('breakers that a vocabulary spells in too many ways are refused, before the rest are spelt', () => {
    const piece = (token: number) => Buffer.from(`${token}e`);
    const tokenize = vi.fn(() => Int32Array.of(0));
    const texts = Array.from({ length: 1000 }, (_, index) => `e${index}`);
    expect(() => spellBreakers(texts, { size: 50_000, endTokens: [], piece, tokenize })).toThrow(
      /too many ways/,
    );
    expect(tokenize.mock.calls.length).toBeLessThan(10);
  });
});
