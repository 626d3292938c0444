import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { appendParts, textParts, type Part } from '../../contract/parts.ts';
import { anyParts, toolCall } from '../support/parts.ts';

it('joins text to text and reasoning to reasoning, in their order, and keeps nothing empty', () => {
  const pieces = [...textParts('', 'H'), ...textParts('A', 'm'), { type: 'reasoning', text: '' } as const];
  expect(appendParts([], [...pieces, ...textParts('B'), ...textParts('', 'Again')])).toEqual([
    ...textParts('AB', 'Hm'),
    ...textParts('', 'Again'),
  ]);
});

it('gathers the arguments of interleaved calls, but not across a result', () => {
  const result: Part = { type: 'tool-result', callId: 'a', text: 'Done' };
  const pieces = [toolCall('a', 'f', '{'), toolCall('b', 'g', '[]'), toolCall('a', 'f', '}')];
  expect(appendParts([], [...pieces, result, toolCall('a', 'f', '1')])).toEqual([
    toolCall('a', 'f', '{}'),
    toolCall('b', 'g', '[]'),
    result,
    toolCall('a', 'f', '1'),
  ]);
});

it('gives the same message however the stream is cut, and changes neither argument', () => {
  const property = fc.property(anyParts, anyParts, (first, second) => {
    const [message, pieces] = [appendParts([], first), second].map((parts) =>
      Object.freeze(parts.map((part) => Object.freeze(part))),
    );
    expect(appendParts(message, pieces)).toEqual(appendParts([], [...first, ...second]));
  });
  fc.assert(property, { seed: 1 });
});
