import { describe, expect, test } from 'vitest';
import { CostModel } from '../../../../main/engine/process/decode/speculation/cost-model.ts';
import { planDraft, SteadyLength } from '../../../../main/engine/process/decode/speculation/draft-length.ts';

const priced = (perToken: number, fixed = 0) => ({
  tokenMs: 10,
  extra: (drafted: number) => fixed + perToken * drafted,
  switching: 0,
});
const steady = (chance: number, more = {}) => ({ chance: () => chance, tokenMs: 0, ...more });
const chain = (chances: number[]) => ({
  chance: (index: number) => chances[index],
  tokenMs: 0,
  most: chances.length,
  isChain: true,
});
const lengthOf = (forecast, cost) => planDraft(forecast, cost, 15).length;
const sure = (count: number) => new Array(count).fill(0.999);

describe('the length of a draft', () => {
  test('follows its tokens’ chance and price', () => {
    expect(lengthOf(steady(0.3), priced(0.4))).toBe(0);
    expect(lengthOf(steady(0.6), priced(0.4))).toBe(1);
    expect(lengthOf(steady(0.99), priced(0.2))).toBe(15);
  });

  test('is held to a block, whose one pass is paid for once', () => {
    expect(lengthOf(steady(0.9, { fixedMs: 5, most: 4 }), priced(0.05))).toBe(4);
    expect(lengthOf(steady(0.9, { fixedMs: 40, most: 4 }), priced(0.05))).toBe(0);
  });

  test('takes in a doubtful token at the end of a chain, and leaves one in the middle to the model', () => {
    expect(lengthOf(chain([...sure(6), 0.6]), priced(0.3))).toBe(7);
    expect(lengthOf(chain([...sure(6), 0.6, ...sure(12)]), priced(0.3))).toBe(6);
  });
});

describe('timing', () => {
  /** A reply with a steady drafter, on a machine where a step takes `msOf(drafted, age of its shape, step)`. */
  function write(chance: number, msOf, costs = new CostModel()) {
    const held = new SteadyLength();
    const lengths: number[] = [];
    let [tokens, ms, age] = [0, 0, 0];
    for (let step = 0; step < 300; step++) {
      const cost = costs.estimate(1);
      const drafted = cost ? held.choose(planDraft(steady(chance), cost, 15), cost) : 0;
      held.hold(drafted);
      age = drafted === lengths.at(-1) ? age + 1 : 0;
      lengths.push(drafted);
      costs.record(1, drafted, msOf(drafted, age, step) * (1 + 0.1 * Math.sin(step ** 2)));
      tokens += tokensOf(chance, drafted);
      ms += msOf(drafted, age, step);
    }
    return { speed: tokens / ms, lengths, costs };
  }
  const tokensOf = (chance: number, drafted: number) => (1 - chance ** (drafted + 1)) / (1 - chance);
  const bestSpeed = (chance: number, msOf) =>
    Math.max(...Array.from({ length: 16 }, (_, drafted) => tokensOf(chance, drafted) / msOf(drafted, 9)));

  test.each([
    ['only the first drafted token is dear', 0.8, (drafted) => 0.6 + 0.3 * drafted],
    ['the first three are cheap', 0.85, (drafted) => 0.1 * drafted + 0.4 * Math.max(0, drafted - 3)],
    ['a pass of over eight rows is dear', 0.9, (drafted) => 0.03 * drafted + (drafted > 7 ? 1.5 : 0)],
    ['all drafts are dear', 0.95, (drafted) => 0.7 * drafted],
    ['drafts are all but free', 0.8, (drafted) => 0.02 * drafted],
    ['no drafted token pays', 0.8, (drafted) => drafted],
  ])('comes near the best length where %s', (_, chance, extra) => {
    const msOf = (drafted: number) => 10 * (1 + (drafted && extra(drafted)));
    expect(write(chance, msOf).speed).toBeGreaterThan(0.9 * bestSpeed(chance, msOf));
  });

  test('tells the cost of changing a length from the cost of the length, and keeps to one', () => {
    const msOf = (drafted: number, age: number) => 10 + 0.5 * drafted + ([10, 5][age] ?? 0);
    const { speed, lengths, costs } = write(0.8, msOf);
    expect(speed).toBeGreaterThan(0.9 * bestSpeed(0.8, msOf));
    expect(lengths.filter((length, step) => step > 100 && length !== lengths[step - 1]).length).toBeLessThan(
      8,
    );
    expect(costs.estimate(1).switching).toBeGreaterThan(0.3);
    expect(write(0.8, msOf, costs).lengths[0], 'a first step has nothing to keep to').toBeGreaterThan(0);
  });

  test('puts a slower model down to the model, and not to its drafts', () => {
    const { lengths, costs } = write(0.8, (drafted, _, step) => (10 + step / 10) * (1 + 0.2 * drafted));
    expect(lengths.slice(-20).every((length) => length >= 2)).toBe(true);
    expect(costs.estimate(1).tokenMs / 40).toBeCloseTo(1, 0.5);
  });

  test('lets a reply draft from its first step, once another has taught the costs', () => {
    const msOf = (drafted: number) => 10 + drafted;
    const first = write(0.8, msOf);
    expect(first.lengths[0]).toBe(0);
    expect(write(0.8, msOf, first.costs).lengths[0]).toBeGreaterThan(0);
    expect(first.lengths.slice(150).filter((length) => length === 0).length).toBeLessThanOrEqual(1);
    expect(first.costs.estimate(2), 'two replies have costs of their own').toBeUndefined();
  });

  test('goes back to drafting after steps that the machine stalled', () => {
    const { lengths } = write(0.7, (drafted, _, step) => (drafted > 0 && step < 12 ? 200 : 10 + 2 * drafted));
    expect(lengths.slice(12, 20)).toEqual(new Array(8).fill(0));
    expect(lengths[80]).toBeGreaterThan(0);
    expect(lengths.at(-1)).toBeGreaterThan(0);
  });
});
