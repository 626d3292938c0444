import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../contract/settings.ts';
import { readPreset } from '../../../main/settings/presets/import/read-preset.ts';
import { planStages } from '../../../main/sampler/stages.ts';
import { read, readFixture } from './support.ts';

/** The stages that would really run, in order. */
const running = (content: unknown) => planStages({ ...DEFAULT_SETTINGS, ...read(content).settings }).stages;
/** Each warning names its setting. */
const naming = (...parts: string[]) => parts.map((part) => expect.stringContaining(part));
const field = (key: string, value: unknown) => ({ key: `llm.prediction.${key}`, value });

describe('LM Studio', () => {
  test('0.2 keeps its defaults, drops an empty stop, and names what it cannot keep', () => {
    expect(readFixture('lm-studio-old.preset.json')).toEqual({
      name: 'Café helper',
      description: 'Imported from LM Studio 0.2.',
      settings: {
        temperature: 0.65,
        top_k: 0,
        top_p: 0.95,
        min_p: 0.05,
        repeat_penalty: 1.1,
        repeat_last_n: 128,
        max_tokens: -1,
        logit_bias: { 15: -2.5 },
        stop: ['### Guest:'],
      },
      systemPrompt: 'You take orders in a café.\nBe quick.',
      canvas: {},
      load: { contextLength: 4096, flashAttention: true, cacheTypeK: 'q8_0' },
      warnings: naming('input_prefix, input_suffix', 'tfs_z (0.9)'),
    });
  });

  test('0.3 reads an unchecked box as off, whatever its value', () => {
    expect(readFixture('lm-studio.preset.json')).toEqual({
      name: 'Reviewer',
      description: 'Imported from LM Studio.',
      settings: {
        temperature: 0.3,
        top_k: 40,
        top_p: 1,
        min_p: 0.02,
        repeat_penalty: 1.1,
        max_tokens: -1,
        thinking: false,
        thinking_budget: 256,
        stop: ['END'],
        mirostat: 0,
        mirostat_eta: 0.2,
        mirostat_tau: 4,
        logit_bias: { 7: '-inf' },
      },
      systemPrompt: 'Review the code.',
      canvas: {},
      load: { contextLength: 8192, flashAttention: true },
      warnings: naming('offloadRatio (0.5)', 'contextOverflowPolicy ("stopAtLimit")'),
    });
  });

  test('0.3 is also read with bare values, and from a model.yaml', () => {
    const fields = [
      field('repeatPenalty', false),
      field('topPSampling', 0.7),
      field('structured', { type: 'json' }),
    ];
    expect(read({ operation: { fields } })).toMatchObject({
      settings: { repeat_penalty: 1, top_p: 0.7 },
      warnings: naming('structured'),
    });
    const yaml =
      'model: me/tiny\nconfig:\n  operation:\n    fields:\n      - key: llm.prediction.topKSampling\n        value: 20\n';
    expect(read(yaml)).toMatchObject({ name: 'me/tiny', settings: { top_k: 20 }, warnings: [] });
  });
});

describe('SillyTavern', () => {
  const base = { temp: 1.5, top_k: 30, top_p: 1, min_p: 0.1, rep_pen: 1 };

  test('keeps its windows, its dynamic temperature, its bans and its two lengths', () => {
    const { settings, load, warnings } = readFixture('sillytavern.json');
    expect(settings).toMatchObject({
      temperature: 0.95,
      dynatemp_range: 0.35,
      top_k: 0,
      top_n_sigma: -1,
      repeat_last_n: -1,
      dry_penalty_last_n: -1,
      dry_sequence_breakers: ['\n', ':'],
      banned_phrases: ['a shiver ran'],
      max_tokens: 350,
    });
    expect(settings.logit_bias).toEqual({ 11: '-inf', 12: '-inf', 40: -3 });
    expect(load).toEqual({ contextLength: 16_384 });
    expect(warnings).toEqual(naming('{{char}}', ' suddenly', 'ministrations', 'tfs (0.95)'));
  });

  test('uses the range of temperatures only when it is on, and is greedy without do_sample', () => {
    const range = { ...base, min_temp: 0, max_temp: 2 };
    expect(read({ ...range, dynatemp: false }).settings).toMatchObject({ temperature: 1.5 });
    expect(read({ ...range, dynatemp: false }).settings).not.toHaveProperty('dynatemp_range');
    expect(read({ ...range, dynatemp: true, do_sample: false }).settings).toMatchObject({
      temperature: 0,
      dynatemp_range: 0,
    });
    expect(read({ temp: 0, top_p: 0, top_k: 1 })).toMatchObject({
      settings: { temperature: 0, top_p: 0, min_p: 0 },
      warnings: [],
    });
  });

  test.each([
    [{}, 'top_k min_p temperature'],
    [{ temperature_last: false }, 'temperature top_k min_p'],
    [{ samplers: ['min_p', 'temperature', 'top_k'] }, 'min_p temperature top_k'],
    [{ samplers: ['min_p', 'temperature'], rep_pen: 1.1 }, 'penalties min_p temperature'],
    [{ sampler_priority: ['temperature', 'min_p', 'top_k'] }, 'temperature min_p top_k'],
    [
      { sampler_priority: ['temperature', 'min_p', 'top_k'], temperature_last: true },
      'min_p top_k temperature',
    ],
    [{ sampler_order: [5, 2, 0] }, 'temperature min_p top_k'],
    [{ samplers_priorities: ['min_p', 'top_p_top_k', 'temperature'] }, 'min_p top_k temperature'],
  ])('with %j runs %s', (order, stages) => {
    expect(running({ ...base, ...order }).join(' ')).toBe(stages);
    expect(read({ ...base, ...order }).warnings).toEqual([]);
  });

  test('says so when its orders disagree, or name an unknown stage', () => {
    const samplers = ['top_k', 'min_p', 'temperature'];
    expect(read({ ...base, samplers, sampler_order: [5, 0, 2] }).warnings).toEqual(
      naming('another, in sampler_order'),
    );
    expect(read({ ...base, samplers, temperature_last: false }).warnings).toEqual(
      naming('another, in temperature_last'),
    );
    expect(read({ ...base, samplers: [...samplers, 'magic'] }).warnings).toEqual(naming('"magic"'));
  });

  test('reads a master export', () => {
    const master = {
      preset: { ...base, name: 'Bard' },
      instruct: { input_sequence: '[INST]' },
      sysprompt: { name: 'Role', content: 'You are {{char}}.' },
    };
    expect(read(master)).toMatchObject({
      name: 'Bard',
      settings: { temperature: 1.5 },
      systemPrompt: 'You are {{char}}.',
      warnings: naming('{{char}}', 'instruct template'),
    });
  });
});

describe('TextGen', () => {
  test('starts from neutral values, and shares one window between its penalties', () => {
    const { settings, warnings } = readFixture('textgen.yaml');
    expect(settings).toMatchObject({
      top_k: 0,
      min_p: 0,
      top_n_sigma: -1,
      adaptive_target: -1,
      repeat_last_n: -1,
      dry_penalty_last_n: -1,
      dry_sequence_breakers: ['\n', '*'],
    });
    expect(warnings).toEqual(naming('epsilon_cutoff (1.5)'));
    expect(read('min_p: 0.2').settings).toMatchObject({
      temperature: 1,
      top_p: 1,
      repeat_last_n: 1024,
      dry_penalty_last_n: 1024,
    });
    expect(read('dynamic_temperature: true\ndynatemp_low: 0.5\ndynatemp_high: 2').settings).toMatchObject({
      temperature: 1.25,
      dynatemp_range: 0.75,
    });
  });

  test.each([
    ['', 'temperature top_p min_p'],
    ['temperature_last: true', 'top_p min_p temperature'],
    ['sampler_priority: |-\n  min_p\n  temperature', 'min_p temperature top_p'],
  ])('with %j runs %s', (order, stages) => {
    expect(running(`temperature: 2\ntop_p: 0.9\nmin_p: 0.1\n${order}`).join(' ')).toBe(stages);
  });
});

describe('a Modelfile', () => {
  test("has Ollama's defaults, and nothing inside quotes is an instruction or a comment", () => {
    expect(readFixture('Modelfile')).toEqual({
      name: 'file',
      description: 'Imported from an Ollama Modelfile. Written for "llama3.2:3b".',
      settings: {
        temperature: 0.4,
        top_k: 40,
        top_p: 0.9,
        min_p: 0,
        repeat_penalty: 1,
        repeat_last_n: -1,
        max_tokens: -1,
        stop: ['Student: ', '<|end|>'],
      },
      systemPrompt: 'You teach "naïve" set theory.\n# Keep it short.',
      canvas: {},
      load: { contextLength: 8192 },
      warnings: naming('TEMPLATE', 'num_keep (24)'),
    });
  });

  test('is read in any letter case, with comments after values, and a window of 0 stays off', () => {
    const text =
      'parameter\tTop_K 5 # few\nParameter top_k "6"\nparameter stop "a#b" # why\nparameter stop ### A\nparameter repeat_last_n 0\nsystem "Say\n"hi" twice"';
    expect(read(text)).toMatchObject({
      settings: { top_k: 6, stop: ['a#b', '### A'], repeat_last_n: 0 },
      systemPrompt: 'Say\n"hi" twice',
      warnings: naming('"6" replaces "5"'),
    });
  });
});

describe('generation_config.json', () => {
  test("has transformers' defaults and order", () => {
    const preset = readFixture('generation_config.json');
    expect(preset.settings).toMatchObject({
      temperature: 0.6,
      top_k: 50,
      min_p: 0,
      repeat_last_n: -1,
      stop: ['###'],
      logit_bias: { 5: '-inf' },
    });
    expect(preset.warnings).toEqual(naming('max_length (4096)', 'no_repeat_ngram_size (3)'));
    expect(planStages({ ...DEFAULT_SETTINGS, ...preset.settings }).stages).toEqual([
      'penalties',
      'temperature',
      'top_k',
      'top_p',
    ]);
    expect(read({ do_sample: true, top_k: null, max_length: 20, max_new_tokens: 9 })).toMatchObject({
      settings: { top_k: 0, max_tokens: 9 },
      warnings: [],
    });
  });

  test('is greedy without do_sample, and says so where that overrules the file', () => {
    expect(read({ eos_token_id: 2 })).toMatchObject({ settings: { temperature: 0 }, warnings: [] });
    expect(read({ temperature: 0.7 })).toMatchObject({
      settings: { temperature: 0 },
      warnings: naming('do_sample'),
    });
  });
});

test('a value out of range and an unknown key each cost only themselves', () => {
  expect(read({ temp: 0.5, top_p: 1.5, glitter: 3, max_length: 5 })).toMatchObject({
    settings: { temperature: 0.5, top_p: 1 },
    warnings: [
      'max_length (5) was left out: Gesso cannot use that value.',
      'top_p (1.5) was left out: in Gesso it must be a number from 0 to 1.',
      'glitter (3) was left out: Gesso does not know it.',
    ],
  });
});

test('a preset with no name of its own takes that of its file', () => {
  expect(readPreset('Big v1.5.preset.JSON', Buffer.from('{"temp": 1}')).name).toBe('Big v1.5');
});
