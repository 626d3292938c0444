import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { escapeText, unescapeText } from '../../contract/escapes.ts';
import { textParts } from '../../contract/parts.ts';
import { effectiveSettings, withSetting } from '../../renderer/settings/patch.ts';
import { withPeriods } from '../../renderer/sidebar/periods.ts';
import { advance, type Stream } from '../../renderer/state/open-chat.ts';

test('any stop string survives being written with escapes', async () => {
  const text = fc.string({ unit: fc.constantFrom('\\', 'n', 't', '\n', '\t', '\r', 'a') });
  await fc.assert(
    fc.property(text, (value) => unescapeText(escapeText(value)) === value),
    { seed: 1 },
  );
  expect(unescapeText(String.raw`\nUser: \d`)).toBe('\nUser: \\d');
});

test('a setting that returns to its default is no longer a change', () => {
  expect(withSetting({ temperature: 1, top_k: 5 }, 'temperature', 0.8)).toEqual({ top_k: 5 });
  expect(withSetting({ stop: ['a'] }, 'stop', [])).toEqual({});
});

test('repeating exactly follows the seed until it is switched off', () => {
  expect(effectiveSettings({ seed: 7 }).reproducible).toBe(true);
  expect(withSetting({ seed: 7 }, 'reproducible', false)).toEqual({ seed: 7, reproducible: false });
});

test('chats are grouped by calendar day', () => {
  const days = [
    new Date(2026, 2, 10, 0, 5),
    new Date(2026, 2, 10, 0, 1),
    new Date(2026, 2, 9, 23, 55),
    new Date(2026, 2, 5),
    new Date(2025, 11, 31),
  ];
  const chats = days.map((day, index) => ({ id: String(index), title: '', updatedAt: day.getTime() }));
  const headings = withPeriods(chats, new Date(2026, 2, 10, 0, 10)).map(({ heading }) => heading);
  expect(headings).toEqual(['Today', null, 'Yesterday', 'Past week', 'December 2025']);
  const pinned = [chats[3], chats[4]].map((chat) => ({ ...chat, pinned: true }));
  const older = [new Date(2025, 11, 1), new Date(2025, 10, 30)].map((day) => ({ updatedAt: day.getTime() }));
  expect(withPeriods([...pinned, chats[4], ...older], days[0]).map(({ heading }) => heading)).toEqual([
    'Pinned',
    null,
    'December 2025',
    null,
    'November 2025',
  ]);
});

test('live speed comes from when tokens were drawn, however they were merged on the way', () => {
  const start: Stream = { messageId: 'm', parts: [], read: null, speed: null, mark: null, draft: undefined };
  const delta = (tokenCount: number, drawnAt: number) => ({
    type: 'parts' as const,
    parts: textParts('a'),
    tokenCount,
    drawnAt,
  });
  expect([delta(1, 1000), delta(3, 1100)].reduce(advance, start).speed).toBeNull();
  expect([delta(1, 1000), delta(3, 1100), delta(41, 2000)].reduce(advance, start)).toMatchObject({
    speed: 40,
    parts: textParts('aaa'),
  });
});
