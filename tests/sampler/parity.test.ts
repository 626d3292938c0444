import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { resolveSettings, type SettingsPatch, STAGES } from '../../contract/settings.ts';
import { Vocabulary } from '../../main/engine/process/formats/vocabulary.ts';
import { FULL } from '../support/full.ts';
import { llamaFixtures } from '../support/llama-source.ts';
import { normal, seededRandom } from './support/peer.ts';
import { addon, samplerFor } from './support/test-addon.ts';

const CASES = FULL ? 20_000 : 1500;
const UNFILTERED = { top_k: 0, top_p: 1, min_p: 0 };

/** llama.cpp computes in single precision. */
const TOLERANCE = 1e-4;

afterEach(() => vi.unstubAllEnvs());

function ours(rows: Float32Array[], patch: SettingsPatch, history: number[]) {
  const last = rows.at(-1) ?? new Float32Array();
  const sampler = samplerFor(last.length, patch, history);
  for (const row of rows.slice(0, -1)) addon.sampleRows([row], [sampler]);
  return sampler.survey(last, 0).probabilities;
}

function theirs(rows: Float32Array[], patch: SettingsPatch, history: number[], vocabularyPath?: string) {
  return addon.llamaDistribution(rows, resolveSettings(patch), Int32Array.from(history), vocabularyPath);
}

/** The same support, as far as a float can tell, and the same probabilities. */
function matches(actual: Float64Array, expected: Float64Array) {
  return expected.every(
    (probability, token) =>
      Math.abs((actual[token] ?? NaN) - probability) <= 10 * TOLERANCE * probability + 1e-35,
  );
}

function randomCase(seed: number) {
  const random = seededRandom(seed);
  const between = (low: number, high: number) => low + (high - low) * random();
  const below = (limit: number) => Math.floor(limit * random());
  const maybe = (patch: SettingsPatch, chance = 0.3) => (random() < chance ? patch : {});
  const spread = between(0.5, 3);
  const logits = Float32Array.from(
    { length: 2 + below(random() < 0.5 ? 30 : 2000) },
    () => spread * normal(random),
  );
  const best = logits.indexOf(Math.max(...logits));
  const favourites = [best, below(logits.length), below(logits.length)];
  const history = Array.from({ length: below(80) }, () => favourites[below(4)] ?? below(logits.length));

  // These leave -inf in llama.cpp's list, where its other stages count it as a token. Ours never do.
  const leavingInfinities = {
    ...maybe({ top_n_sigma: between(0.5, 4) }),
    ...maybe({ logit_bias: { [best]: '-inf' } }),
  };
  const countingTokens = {
    ...maybe({ typical_p: between(0.2, 0.99) }),
    ...maybe({ dynatemp_range: between(0.05, 0.3), dynatemp_exponent: between(0.5, 2) }),
    ...maybe({ min_keep: below(12) }),
    ...maybe({ logit_bias: { [below(logits.length)]: between(-5, 5) } }),
  };
  const patch: SettingsPatch = {
    ...UNFILTERED,
    temperature: between(0.6, 2),
    ...maybe({ top_k: 1 + below(random() < 0.7 ? 50 : 900) }, 0.4),
    ...maybe({ top_p: between(0.2, 0.99) }, 0.5),
    ...maybe({ min_p: between(0.001, 0.3) }),
    ...maybe({ xtc_probability: 1, xtc_threshold: between(0.01, 0.3) }),
    ...maybe({ repeat_penalty: between(0.8, 1.8), repeat_last_n: [-1, 0, 8, 64][below(4)] }),
    ...maybe({ frequency_penalty: between(-0.1, 0.3), presence_penalty: between(-1, 1) }),
    ...maybe({
      dry_multiplier: between(0.1, 1),
      dry_base: between(1, 1.5),
      dry_allowed_length: 1 + below(3),
    }),
    ...maybe({ adaptive_target: between(0, 1) }, 0.1),
    ...(random() < 0.3 ? leavingInfinities : countingTokens),
    ...maybe({
      samplers: STAGES.map((stage) => ({ stage, key: random() }))
        .sort((a, b) => a.key - b.key)
        .map(({ stage }) => stage),
    }),
    ...maybe({ temperature: 0, dynatemp_range: 0, samplers: [...STAGES] }, 0.08),
  };
  return { logits, history, patch };
}

/** llama.cpp's running sums are floats, so a token within their rounding of a cut may fall on either side. */
function nudged(patch: SettingsPatch) {
  const nudge = (value = 1, by: number) => (value < 1 ? value + by : value);
  return [-1e-5, 1e-5].flatMap((by) => [
    { ...patch, top_p: nudge(patch.top_p, by) },
    { ...patch, typical_p: nudge(patch.typical_p, by) },
  ]);
}

describe.each(['reference', 'cpu'])("the %s back end gives llama.cpp's distribution", (backend) => {
  test('for random rows, settings and orders', () => {
    vi.stubEnv('GESSO_SAMPLER', backend);
    let roundingTies = 0;
    for (let seed = 0; seed < CASES; seed++) {
      const { logits, history, patch } = randomCase(seed);
      const expected = theirs([logits], patch, history);
      if (matches(ours([logits], patch, history), expected)) continue;
      const isTie = nudged(patch).some((near) => matches(ours([logits], near, history), expected));
      expect(isTie, `seed ${seed}: ${JSON.stringify(patch)}`).toBe(true);
      roundingTies++;
    }
    expect(roundingTies).toBeLessThan(CASES / 200);
  });

  test.each([{ mirostat: 1 }, { mirostat: 2 }, { adaptive_target: 0.4 }])(
    'after learning, with %j',
    (mode) => {
      vi.stubEnv('GESSO_SAMPLER', backend);
      let overflows = 0;
      for (let seed = 0; seed < CASES / 10; seed++) {
        const random = seededRandom(seed);
        const rates = {
          mirostat_tau: 2 + 3 * random(),
          mirostat_eta: 0.3 * random(),
          adaptive_decay: 0.5 + 0.4 * random(),
        };
        const patch = { ...UNFILTERED, ...mode, ...rates, temperature: 0.7 + random() };
        // The two sides draw different tokens, so they learn from rows where every choice teaches the same.
        const lessons = Array.from({ length: seed % 6 }, (_, lesson) =>
          lessonRow(mode.mirostat === 1 ? 1 : lesson + 1),
        );
        const rows = [...lessons, Float32Array.from({ length: 600 }, () => 2 * normal(random))];
        const expected = theirs(rows, patch, []);
        const actual = ours(rows, patch, []);
        if (matches(actual, expected)) continue;
        // A k above 2^31 keeps every token. In llama.cpp it overflows an int, and on x64 that keeps one.
        const supports = [actual, expected].map((row) => row.filter((chance) => chance > 0).length);
        expect({ ...mode, supports }, `seed ${seed}`).toEqual({ mirostat: 1, supports: [600, 1] });
        overflows++;
      }
      expect(overflows).toBeLessThan(CASES / 2000);
    },
  );
});

/** `choices` equally likely tokens. Mirostat 1 needs a finite tail to fit its law to. */
function lessonRow(choices: number) {
  return Float32Array.from({ length: 600 }, (_, token) =>
    token < choices ? 0 : choices === 1 ? -30 - token / 100 : -Infinity,
  );
}

test('the comparison notices a setting that is slightly off', () => {
  const rows = [Float32Array.from({ length: 500 }, (_, token) => -token / 50)];
  const expected = theirs(rows, {}, []);
  expect(matches(ours(rows, {}, []), expected)).toBe(true);
  for (const patch of [{ temperature: 0.81 }, { top_k: 42 }, { top_p: 0.93 }]) {
    expect(matches(ours(rows, patch, []), expected)).toBe(false);
  }
});

test.each(['gpt-2', 'llama-spm'])(
  "DRY's text breakers act as llama.cpp's do, on the %s vocabulary",
  (name) => {
    const path = join(llamaFixtures(), `ggml-vocab-${name}.gguf`);
    const vocabulary = new Vocabulary(path);
    const logits = new Float32Array(vocabulary.size);
    const words = [
      'one two three',
      'one two',
      ' said: ',
      '\n',
      '"four"',
      ' the end.',
      ' the',
      '**',
      ' User -> ',
    ];
    let changedByBreakers = 0;
    for (let seed = 0; seed < 16; seed++) {
      const random = seededRandom(seed);
      const phrase = Array.from({ length: 5 }, () => words[Math.floor(random() * words.length)]).join('');
      const history = [...vocabulary.tokenize(`${phrase} and so ${phrase}`)].slice(0, -1);
      const patch = { ...UNFILTERED, dry_multiplier: 0.8, dry_base: 1.1, dry_penalty_last_n: -1 };
      const chosen = {
        ...patch,
        ...(seed % 2 === 1 && { dry_sequence_breakers: ['the end.', 'User ->', 'wo th'] }),
      };
      const actual = samplerFor(vocabulary, chosen, history).survey(logits, 0).probabilities;
      expect(matches(actual, theirs([logits], chosen, history, path)), phrase).toBe(true);
      if (!matches(actual, theirs([logits], patch, history))) changedByBreakers++;
    }
    expect(changedByBreakers).toBeGreaterThan(4);
  },
);
