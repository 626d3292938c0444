// The real model, asked about pictures from outside. Each picture is encoded once, which takes seconds.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { gesso, temporaryHome } from '../support/home.ts';
import { drawShape, drawWord } from '../support/pictures.ts';
import { realVisionModel } from '../support/real-model.ts';
import { serveApi } from './api/support.ts';

const { path } = await realVisionModel();
const { address, anthropic, model, ollama, openai } = await serveApi([path]);

const WORD = { file: drawWord('PLUM'), question: 'Which word is written here?', answer: /plum/i };
const SHAPE = 'What shape is this?';
const CIRCLE = { file: drawShape('circle', 'red'), question: SHAPE, answer: /circle/i };
const TRIANGLE = { file: drawShape('triangle', 'red'), question: SHAPE, answer: /triangle/i };
const MOST_TOKENS = 12;

const base64 = (file: Buffer) => file.toString('base64');
const dataUrl = (file: Buffer) => `data:image/png;base64,${base64(file)}`;
const saying = (...content: object[]) => [{ role: 'user', content }];
const imageBlock = (file: Buffer) => ({
  type: 'image',
  source: { type: 'base64', media_type: 'image/png', data: base64(file) },
});
const greedy = { model, temperature: 0 };
const options = { temperature: 0, num_predict: MOST_TOKENS };

const CLIENTS: Record<string, (file: Buffer, text: string) => Promise<string>> = {
  async 'OpenAI chat'(file, text) {
    const messages = saying({ type: 'image_url', image_url: { url: dataUrl(file) } }, { type: 'text', text });
    const { choices } = await openai.chat.completions.create({
      ...greedy,
      messages,
      max_tokens: MOST_TOKENS,
    });
    return choices[0].message.content;
  },
  async 'OpenAI responses'(file, text) {
    const input = saying({ type: 'input_image', image_url: dataUrl(file) }, { type: 'input_text', text });
    return (await openai.responses.create({ ...greedy, input, max_output_tokens: MOST_TOKENS })).output_text;
  },
  async Anthropic(file, text) {
    const messages = saying(imageBlock(file), { type: 'text', text });
    return anthropic.messages.stream({ ...greedy, messages, max_tokens: MOST_TOKENS }).finalText();
  },
  async 'Ollama chat'(file, content) {
    const messages = [{ role: 'user', content, images: [file] }];
    return (await ollama.chat({ model, messages, options })).message.content;
  },
  async 'Ollama generate'(file, prompt) {
    return (await ollama.generate({ model, prompt, images: [file], options })).response;
  },
};

test.each(Object.entries(CLIENTS))('reads a word and tells shapes apart, through %s', async (_, ask) => {
  for (const { file, question, answer } of [WORD, CIRCLE, TRIANGLE])
    expect(await ask(file, question)).toMatch(answer);
});

test("counts an image's tokens as a reply does", async () => {
  const question = { type: 'text', text: WORD.question };
  const messages = saying(imageBlock(WORD.file), question);
  const { input_tokens: counted } = await anthropic.messages.countTokens({ model, messages });
  const { usage } = await anthropic.messages.create({ model, messages, max_tokens: 1 });
  expect(counted).toBe(usage.input_tokens + usage.cache_read_input_tokens);
  const bare = await anthropic.messages.countTokens({ model, messages: saying(question) });
  expect(counted - bare.input_tokens).toBeGreaterThanOrEqual(64);
});

test("reads an image in a tool's result", async () => {
  const messages = [
    { role: 'user', content: 'Take a screenshot.' },
    { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'screenshot', input: {} }] },
    ...saying(
      { type: 'tool_result', tool_use_id: 'a', content: [imageBlock(WORD.file)] },
      { type: 'text', text: WORD.question },
    ),
  ];
  const { content } = await anthropic.messages.create({ ...greedy, messages, max_tokens: MOST_TOKENS });
  expect(content[0].text).toMatch(WORD.answer);
});

describe('gesso run --attach', () => {
  const home = temporaryHome();
  async function run(name: string, { file, question }: typeof WORD) {
    const picture = join(home, 'picture.png');
    writeFileSync(picture, file);
    const flags = ['--attach', picture, '--temperature', '0', '--max-tokens', String(MOST_TOKENS)];
    return (await gesso(['run', '-m', name, ...flags, question], { home })).stdout;
  }

  test('reads a word', async () => {
    expect(await run(path, WORD)).toMatch(WORD.answer);
  });

  test('tells shapes apart, with that server as a remote engine', async () => {
    const remote = (await gesso(['remote', 'add', address], { home })).stdout.trim();
    for (const shape of [CIRCLE, TRIANGLE]) expect(await run(remote, shape)).toMatch(shape.answer);
  });
});
