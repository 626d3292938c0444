import { describe, expect, test, vi } from 'vitest';
import { answerLine } from '../../main/frontends/cli/survey.ts';

const NEUTRAL = { temperature: 1, top_k: 0, top_p: 1, min_p: 0 };
const logs = (...weights: number[]) => weights.map(Math.log);
const FOUR = logs(0.4, 0.3, 0.2, 0.1);

describe.each(['reference', 'cpu'])('on the %s back end', (backend) => {
  function ask(logits: (number | string)[], settings: object, history: number[] = []) {
    vi.stubEnv('GESSO_SAMPLER', backend);
    const answer = answerLine(JSON.stringify({ logits, history, settings: { ...NEUTRAL, ...settings } }));
    vi.unstubAllEnvs();
    if ('error' in answer) throw new Error(answer.error);
    return answer;
  }

  /** Expects probabilities in proportion to `weights`, and none at all where a weight is 0. */
  function expectWeights(answer: ReturnType<typeof ask>, weights: number[]) {
    const total = weights.reduce((sum, weight) => sum + weight);
    const expected = weights.flatMap((weight, token) =>
      weight > 0 ? [[token, expect.closeTo(weight / total, 6)]] : [],
    );
    expect(answer.probs).toEqual(Object.fromEntries(expected));
  }

  test.each([
    [{}, [4, 3, 2, 1]],
    [{ temperature: 0.5 }, [16, 9, 4, 1]],
    [{ temperature: 0 }, [1, 0, 0, 0]],
    [{ top_k: 2 }, [4, 3, 0, 0]],
    [{ top_p: 0.75 }, [4, 3, 2, 0]],
    [{ top_p: 0 }, [1, 0, 0, 0]],
    [{ top_k: 3, top_p: 0.75 }, [4, 3, 0, 0]],
    [{ top_p: 0.1, min_keep: 3 }, [4, 3, 2, 0]],
    [{ min_p: 0.6 }, [4, 3, 0, 0]],
    [{ top_a: 1 }, [4, 3, 2, 0]],
    [{ top_n_sigma: 1 }, [4, 3, 0, 0]],
    [{ typical_p: 0.45 }, [0, 3, 2, 0]],
    [{ xtc_probability: 1, xtc_threshold: 0.15 }, [0, 0, 2, 1]],
    [{ xtc_probability: 1, xtc_threshold: 0.35 }, [4, 3, 2, 1]],
    [{ xtc_probability: 1, xtc_threshold: 0.15, min_keep: 3 }, [4, 3, 2, 1]],
    [{ xtc_probability: 0.5, xtc_threshold: 0.25 }, [0.4, 0.3 + 3 / 6, 0.2 + 2 / 6, 0.1 + 1 / 6]],
    [{ mirostat: 2, mirostat_tau: 1 }, [4, 3, 0, 0]],
    [{ logit_bias: { 0: '-inf', 3: Math.log(5) } }, [0, 3, 2, 5]],
    [{ temperature: 0.5, top_p: 0.75 }, [16, 9, 4, 0]],
    [{ temperature: 0.5, top_p: 0.75, samplers: ['temperature', 'top_p'] }, [16, 9, 0, 0]],
  ])('%j turns 4:3:2:1 into %j', (settings, weights) => {
    expectWeights(ask(FOUR, settings), weights);
  });

  test('smoothing bends each logit by its distance from the best', () => {
    expectWeights(ask([3, 2, 1], { smoothing_factor: 0.5 }), [0, -0.5, -2].map(Math.exp));
    expectWeights(ask([3, 2, 1], { smoothing_factor: 0.5, smoothing_curve: 2 }), [0, -0.5, -3].map(Math.exp));
    expectWeights(
      ask([3, 2.5, 1], { smoothing_factor: 1, smoothing_curve: 7 }),
      [0, 0.125, -16].map(Math.exp),
    );
  });

  test('ties go to the lower id', () => {
    expectWeights(ask([1, 5, 5, 5], { temperature: 0 }), [0, 1, 0, 0]);
    expectWeights(ask([5, 5, 6, 5], { top_k: 3 }), [1, 1, Math.E, 0]);
    expectWeights(ask([0, 0, 0, 0], { top_p: 0.5 }), [1, 1, 0, 0]);
  });

  test('a repeated token is divided once, and shifted for each time', () => {
    const settings = { repeat_penalty: 2, frequency_penalty: 0.5, presence_penalty: 0.25 };
    expectWeights(ask([2, -1, 1], settings, [0, 0, 1]), [1 - 1.25, -2 - 0.75, 1].map(Math.exp));
    expectWeights(ask([2, -1, 1], { ...settings, repeat_last_n: 1 }, [0, 0, 1]), [2, -2.75, 1].map(Math.exp));
  });

  test('the LZ penalty weighs 3-grams, 4-grams and 5-grams as 1, 2 and 3', () => {
    const history = [0, 1, 2, 3, 4, 2, 3, 5, 0, 1, 2, 3];
    expectWeights(
      ask([0, 0, 0, 0, 0, 0], { lz_penalty: 0.5 }, history),
      [0, 0, 0, 0, -3, -0.5].map(Math.exp),
    );
  });

  test('DRY lowers the token that would continue a repeat, and no other', () => {
    const settings = { dry_multiplier: 0.8, dry_allowed_length: 2 };
    expectWeights(ask([0, 0, 0], settings, [0, 1, 2, 0, 1]), [1, 1, Math.exp(-0.8)]);
    for (const breaker of [0, 2]) {
      expectWeights(
        ask([0, 0, 0], { ...settings, dry_sequence_breakers: [breaker] }, [0, 1, 2, 0, 1]),
        [1, 1, 1],
      );
    }
  });

  test.each([[[2, 1.5]], [[-1, -1.5]]])(
    'penalties apply to greedy sampling of %j, in any order',
    (logits) => {
      const settings = { temperature: 0, repeat_penalty: 2 };
      expectWeights(ask(logits, settings, [0]), [0, 1]);
      expectWeights(ask(logits, { ...settings, samplers: ['temperature', 'penalties'] }, [0]), [0, 1]);
    },
  );

  test('penalties apply under mirostat, and the filters that do not are named', () => {
    const answer = ask([2, 1], { mirostat: 2, repeat_penalty: 2, top_k: 1, dynatemp_range: 1 }, [0]);
    expectWeights(answer, [1, 1]);
    expect(answer.warnings).toEqual([expect.stringContaining('top_k, dynatemp_range')]);
  });

  test('NaN is skipped with a warning, +inf wins, and a row with nothing finite is an error', () => {
    const answer = ask(['nan', 1, 3], { temperature: 0 });
    expectWeights(answer, [0, 0, 1]);
    expect(answer.warnings).toEqual([expect.stringContaining('NaN in 1 of')]);
    expectWeights(ask([1, 'inf', '-inf'], {}), [0, 1, 0]);
    expect(() => ask(['-inf', '-inf'], {})).toThrow('No token can be chosen');
    expect(() => ask([1, '-inf'], { logit_bias: { 0: '-inf' } })).toThrow('No token can be chosen');
  });

  test('entropy is of the final distribution, in nats', () => {
    expect(ask([1, 1, 1, 0], { top_k: 2 }).entropy).toBeCloseTo(Math.LN2, 12);
  });
});
