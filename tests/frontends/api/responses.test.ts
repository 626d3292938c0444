import { NotFoundError } from 'openai';
import { describe, expect, test } from 'vitest';
import { randomModel } from '../../support/random-model.ts';
import { failureOf, HI, LAMP, PARAMETERS, serveApi, thinkingModel } from './support.ts';

const { model, names, openai, watchEngine } = await serveApi([
  await randomModel('llama'),
  await thinkingModel(),
]);
const thinker = names[1];

const respond = (body = {}) =>
  openai.responses.create({ model, temperature: 0, max_output_tokens: 6, input: 'Hi', ...body });

describe('responses', () => {
  test('a stream builds each item in order, with numbered events', async () => {
    const body = { model: thinker, thinking_budget: 3, max_output_tokens: 24, stream: true };
    const events = await Array.fromAsync(await respond(body));
    expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
    const types = events
      .map(({ type }) => type.replace('response.', ''))
      .filter((type, index, all) => type !== all[index - 1]);
    const item = (name) => [
      'output_item.added',
      'content_part.added',
      `${name}.delta`,
      `${name}.done`,
      'content_part.done',
      'output_item.done',
    ];
    expect(types).toEqual([
      'created',
      'in_progress',
      ...item('reasoning_text'),
      ...item('output_text'),
      'incomplete',
    ]);
    expect(events.at(-1).response).toMatchObject({
      incomplete_details: { reason: 'max_output_tokens' },
      output: [
        { type: 'reasoning', status: 'completed' },
        { type: 'message', status: 'incomplete' },
      ],
    });
  });

  test('a later request can refer to a response or to an item, but inherits no instructions', async () => {
    const asked = watchEngine();
    const first = await respond({ instructions: 'Be brief.' });
    expect(asked().messages).toEqual([{ role: 'system', content: 'Be brief.' }, ...HI]);
    const conversation = [...HI, { role: 'assistant', content: first.output_text }, ...HI];
    await respond({ previous_response_id: first.id });
    expect(asked().messages).toEqual(conversation);
    const [{ id }] = first.output;
    for (const earlier of [first.output[0], { type: 'item_reference', id }, { id }, { id, type: null }]) {
      expect((await respond({ input: [...HI, earlier, ...HI] })).warnings).toBeUndefined();
      expect(asked().messages).toEqual(conversation);
    }
  });

  test('a refusal is text, and input may be left out only when something else is given', async () => {
    const asked = watchEngine();
    await respond({
      input: [...HI, { role: 'assistant', content: [{ type: 'refusal', refusal: 'No.' }] }, ...HI],
    });
    expect(asked().messages[1]).toEqual({ role: 'assistant', content: 'No.' });
    await respond({ input: undefined, instructions: 'Hi' });
    expect(asked().messages).toEqual(HI);
    expect(await failureOf(respond({ input: undefined }))).toMatchObject({ status: 400, param: 'input' });
  });

  test('a tool in a namespace is called by both its names, and its call can be sent back', async () => {
    const asked = watchEngine();
    const tools = [
      { type: 'namespace', name: 'home', description: 'Lights.', tools: [{ type: 'function', ...LAMP }] },
    ];
    const forced = { tool_choice: { type: 'function', name: 'lamp' }, parallel_tool_calls: false };
    const { output } = await respond({ tools, ...forced, max_output_tokens: 200 });
    expect(output).toMatchObject([{ type: 'function_call', namespace: 'home', name: 'lamp' }]);
    const result = { type: 'function_call_output', call_id: output[0].call_id, output: 'Done.' };
    await respond({ tools, input: [...HI, ...output, result] });
    expect(asked().tools).toMatchObject([{ name: 'home__lamp', description: 'Lights.' }]);
    expect(asked().messages[1].toolCalls).toMatchObject([{ name: 'home__lamp' }]);
  });

  test('a chosen name means the tool outside any namespace, if there is one', async () => {
    const asked = watchEngine();
    const lamp = { type: 'function', ...LAMP };
    const tools = [{ type: 'namespace', name: 'home', description: 'Lights.', tools: [lamp] }, lamp];
    await respond({ tools, tool_choice: { type: 'function', name: 'lamp' } });
    expect(asked().toolChoice).toEqual({ name: 'lamp' });
  });

  test("instructions and a developer's message make one system message", async () => {
    const asked = watchEngine();
    await respond({ instructions: 'a', input: [{ role: 'developer', content: 'b' }, ...HI] });
    expect(asked().messages).toEqual([{ role: 'system', content: 'a\n\nb' }, ...HI]);
  });

  test('a response can be fetched until it is deleted, unless it was not to be stored', async () => {
    const [kept, unstored] = [await respond(), await respond({ store: false })];
    expect(await openai.responses.retrieve(kept.id)).toEqual(kept);
    await openai.responses.delete(kept.id);
    for (const { id } of [kept, unstored]) {
      expect(await failureOf(respond({ previous_response_id: id }))).toBeInstanceOf(NotFoundError);
    }
  });

  test('a format is obeyed, a hosted tool is named, and an image is refused', async () => {
    const text = { format: { type: 'json_schema', name: 'lamp', schema: PARAMETERS, strict: true } };
    const response = await respond({ text, tools: [{ type: 'web_search' }], max_output_tokens: 200 });
    expect(JSON.parse(response.output_text)).toEqual({ on: expect.any(Boolean) });
    expect(response.warnings).toEqual([expect.stringContaining('web_search')]);
    const input = [{ role: 'user', content: [{ type: 'input_image', image_url: 'data:,' }] }];
    expect(await failureOf(respond({ input }))).toMatchObject({
      param: 'input[0].content[0]',
      message: expect.stringContaining('cannot see images'),
    });
  });
});
