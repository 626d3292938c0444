import { JSONParser, TokenType } from '@streamparser/json';
import { formatBytes } from '../../../contract/format.ts';
import { FileDecoder } from '../../support/decode.ts';

/** Lists and objects within one another. Chats need about 15: however long a thread is, it is stored flat. */
export const MAX_DEPTH = 128;

/** One chat is held in memory at a time. */
export const MAX_CHAT_BYTES = 100e6;

export const NOT_CHATS =
  'It is not an export from Gesso (as JSON) or from ChatGPT, nor a chat of LM Studio or Jan.';

/** Where the chats are, by a file's first character: in a list, alone, or in a list called `conversations`. */
const PATHS: Partial<Record<string, string[]>> = { '[': ['$.*'], '{': ['$', '$.conversations.*'] };

class TooDeep extends Error {}

/**
 * Each item of a JSON file that could be a chat, as soon as it is whole. Those before a fault still come.
 * While the caller `isHolding` them, as the parts of one chat, they count towards `maxBytes` together.
 */
export async function* jsonItems(
  chunks: AsyncIterable<Uint8Array>,
  maxBytes = MAX_CHAT_BYTES,
  isHolding = (): boolean => false,
  decoder = new FileDecoder(),
): AsyncGenerator {
  const items: unknown[] = [];
  let parser: JSONParser | undefined;
  let held = 0;
  for await (const text of decoded(chunks, decoder)) {
    held += Buffer.byteLength(text);
    if (held > maxBytes) throw new Error(`A chat in it is over the limit of ${formatBytes(maxBytes)}.`);
    if (!parser && text.trim() === '') continue;
    parser ??= parserFor(text.trimStart().charAt(0), items);
    try {
      parser.write(text);
    } catch (error) {
      yield* items;
      const reason =
        error instanceof TooDeep ? `nests more than ${MAX_DEPTH} levels deep` : 'is not valid JSON';
      throw new Error(`It ${reason}. Export the chats again.`, { cause: error });
    }
    if (items.length === 0) continue;
    yield* items.splice(0);
    if (!isHolding()) held = 0;
  }
  if (!parser) throw new Error('It is empty.');
  try {
    parser.end();
  } catch (error) {
    throw new Error('It is cut short. Download or export it again.', { cause: error });
  }
}

function parserFor(first: string, items: unknown[]): JSONParser {
  const paths = PATHS[first];
  if (!paths)
    throw new Error(first === '<' ? 'It is a web page. Import conversations.json instead.' : NOT_CHATS);
  const parser = new JSONParser({ paths, separator: '' });
  let depth = 0;
  parser.onToken = ({ token }): void => {
    if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) depth--;
    if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) depth++;
    if (depth > MAX_DEPTH) throw new TooDeep();
  };
  parser.onValue = ({ value, parent }): void => {
    if (Array.isArray(parent)) parent.pop();
    const isWrapper = parent === undefined && Object.hasOwn(Object(value) as object, 'conversations');
    if (!isWrapper) items.push(value);
  };
  return parser;
}

async function* decoded(chunks: AsyncIterable<Uint8Array>, decoder: FileDecoder): AsyncGenerator<string> {
  for await (const chunk of chunks) yield decoder.write(chunk);
  yield decoder.end();
}
