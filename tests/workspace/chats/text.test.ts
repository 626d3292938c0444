import { describe, expect, it } from 'vitest';
import { textParts } from '../../../contract/parts.ts';
import { chatTitle } from '../../../main/workspace/chats/title.ts';
import { promptMessages } from '../../../main/workspace/chats/prompt.ts';
import { titleFrom } from '../../../main/workspace/works/title.ts';
import { system, user } from '../../support/engine.ts';

describe('a title', () => {
  it.each([
    ['  What is\n\tthis?  ', 'What is this?'],
    ['a'.repeat(60), 'a'.repeat(60)],
    ['seventy '.repeat(9), `${'seventy '.repeat(7).trim()}…`],
    ['👩‍👩‍👧'.repeat(61), `${'👩‍👩‍👧'.repeat(60)}…`],
  ])('of %j', (text, title) => {
    expect(titleFrom(text)).toBe(title);
  });
});

describe('the title of a chat', () => {
  it.each([
    [['Hi there! Could you please explain how rainbows form?'], 'Explain how rainbows form'],
    [['hello', 'How are you?', 'what is gesso?'], 'what is gesso?'],
    [['Hello world in C'], 'Hello world in C'],
    [['Hey, iPhone or Pixel?'], 'iPhone or Pixel?'],
    [['```js\nlet a = 1;\n```\n## Why is `a` **odd**?'], 'Why is a odd?'],
    [['```python\nimport os'], 'import os'],
    [['你好，请介绍一下东京'], '请介绍一下东京'],
    [['Thanks!'], 'Thanks!'],
  ])('that asks %j', (questions, title) => {
    expect(chatTitle(questions.map((content) => ({ role: 'user', parts: textParts(content) })))).toBe(title);
  });
});

describe('the history', () => {
  it('leaves out an empty reply and an empty system prompt', () => {
    const one = { role: 'user', parts: textParts('one') } as const;
    const two = { role: 'user', parts: textParts('two') } as const;
    const messages = [one, { role: 'assistant', parts: textParts(' \n') } as const, two];
    expect(promptMessages('', messages)).toEqual([user('one'), user('two')]);
    expect(promptMessages('Be brief.', messages)).toEqual([system('Be brief.'), user('one'), user('two')]);
  });
});
