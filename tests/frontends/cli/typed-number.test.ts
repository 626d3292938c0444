import { describe, expect, it } from 'vitest';
import { loadOptionsSchema } from '../../../contract/load-options.ts';
import { settingsSchema } from '../../../contract/settings.ts';
import { parseNumber } from '../../../contract/typed-number.ts';

const { max_tokens: whole, frequency_penalty: fraction } = settingsSchema.shape;

describe('a typed number', () => {
  it.each([
    '4096',
    '4,096',
    '4.096',
    '4 096',
    '4\u202F096',
    '4’096',
    '4_096',
    ' +4096 ',
    '４，０９６',
    '4,096.0',
  ])('reads %j as a context length', (text) => {
    expect(parseNumber(text, loadOptionsSchema.shape.contextLength).data).toBe(4096);
  });

  it.each([
    ['1,000', whole, 1000],
    ['1,31,072', whole, 131_072],
    ['1.048.576', whole, 1_048_576],
    ['1e3', whole, 1000],
    ['0xFF', whole, 255],
    ['−1', whole, -1],
    ['0,7', fraction, 0.7],
    ['0,125', fraction, 0.125],
    ['1.125', fraction, 1.125],
    ['-,5', fraction, -0.5],
  ])('reads %j', (text, schema, value) => {
    expect(parseNumber(text, schema).data).toBe(value);
  });

  it.each([
    ['1,125', fraction, 'could be 1.125 or 1125'],
    ['40.000', whole, 'could be 40 or 40000'],
    ['32k', whole, 'could be 32000 or 32768'],
    ['4,09', whole, 'must be a whole number'],
    ['1,2,3', whole, 'must be a whole number'],
    ['10²', whole, 'must be a whole number'],
    ['--1', whole, 'must be a whole number'],
    ['', fraction, 'must be a number'],
  ])('refuses %j, and says why', (text, schema, reason) => {
    expect(parseNumber(text, schema).error?.issues[0]?.message).toContain(reason);
  });
});
