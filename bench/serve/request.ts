import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';

export interface Streamed {
  /** When the first text came. */
  firstAt: number;
  promptTokens: number;
  cachedTokens: number;
}

/** Streams a reply of exactly `tokens` tokens. The client shares the cores, so it parses little. */
export async function streamReply(url: string, fields: object, tokens: number): Promise<Streamed> {
  const body = {
    model: 'model',
    ...fields,
    max_tokens: tokens,
    ignore_eos: true,
    stream: true,
    stream_options: { include_usage: true },
  };
  const headers = { 'content-type': 'application/json' };
  const call = request(url, { method: 'POST', headers, agent: false });
  const [response] = (await once(call.end(JSON.stringify(body)), 'response')) as [IncomingMessage];
  let text = '';
  let firstAt: number | undefined;
  response.setEncoding('utf8').on('data', (chunk: string) => {
    text += chunk;
    if (firstAt === undefined && /"(content|text)":"[^"]/.test(text)) firstAt = performance.now();
  });
  await once(response, 'end');
  const count = (name: string): number => Number(new RegExp(`"${name}_tokens":(\\d+)`).exec(text)?.[1]);
  if (count('completion') !== tokens)
    throw new Error(`${url} gave no reply of ${tokens} tokens: ${text.slice(-500)}`);
  // A single token may be half of a character, and so no text.
  return {
    firstAt: firstAt ?? performance.now(),
    promptTokens: count('prompt'),
    cachedTokens: count('cached'),
  };
}
