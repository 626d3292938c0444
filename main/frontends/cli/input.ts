import { once } from 'node:events';
import { fstatSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidArgumentError } from 'commander';
import { z } from 'zod';
import { MAX_PDF_BYTES } from '../../../contract/attachments.ts';
import { MAX_IMAGE_BYTES, type Picture } from '../../../contract/images.ts';
import { parseNumber } from '../../../contract/typed-number.ts';
import { readFile } from '../../workspace/attachments/read-file.ts';
import { decodeText } from '../../support/decode.ts';
import { messageOf } from '../../support/errors.ts';

/** After this long, the user is told what the command is waiting for. */
const NOTICE_MS = 1500;
/** After this long with no byte, a socket on stdin is taken for one that a program left open by mistake. */
const SILENCE_MS = 5000;

/** Any file that can be attached is within this. */
export const MAX_INPUT_BYTES = Math.max(MAX_PDF_BYTES, MAX_IMAGE_BYTES);
const NO_INPUT = { text: '' };

/** For a command that takes only text. It is empty if there is neither input nor argument. */
export async function readPrompt(
  words: string[],
  flags: { stdin?: boolean },
  isOptional = words.length > 0,
): Promise<string> {
  const input = await readInput(flags, isOptional);
  if ('text' in input) return joinPrompt(input.text, words);
  throw new Error(
    'The input on stdin cannot be used. It is an image or a scan, which only `gesso run` takes.',
  );
}

/** The input and then the arguments, since a model heeds a question best when it comes last. */
export function joinPrompt(input: string, words: string[]): string {
  return [input.trimEnd(), words.join(' ')].filter((part) => part.trim() !== '').join('\n\n');
}

/** The piped or redirected input, read as an attachment is. */
export async function readInput(
  { stdin }: { stdin?: boolean },
  isOptional: boolean,
): Promise<{ text: string } | { pictures: Picture[] }> {
  if (stdin === false || process.stdin.isTTY) return NO_INPUT;
  const notice = setTimeout(() => {
    process.stderr.write(
      'Waiting for stdin to end, as it joins the prompt. If none is meant, pass --no-stdin.\n',
    );
  }, NOTICE_MS);
  try {
    if (isOptional && (await wasLeftOpen())) return NO_INPUT;
    const bytes = await readAtMost(process.stdin, MAX_INPUT_BYTES);
    clearTimeout(notice);
    if (bytes.toString().trim() === '') return NO_INPUT;
    const file = await readFile(bytes);
    warn('stdin', file.notes);
    return file;
  } catch (error) {
    throw new Error(`The input on stdin cannot be used. ${messageOf(error)}`, { cause: error });
  }
}

/**
 * A shell makes a pipe only when asked, so that is waited for however slow. Node's `exec` gives every program a
 * socket, never ends it, and shows no notice until the program has left.
 */
async function wasLeftOpen(): Promise<boolean> {
  if (!fstatSync(0).isSocket()) return false;
  const arrival = once(process.stdin, 'readable');
  if (await Promise.race([arrival, sleep(SILENCE_MS, false, { ref: false })])) return false;
  warn('stdin', [`Nothing came in ${SILENCE_MS / 1000} seconds, so the prompt is sent alone.`]);
  process.stdin.unref();
  void arrival.then(() => {
    if (process.stdin.readableLength > 0) throw new Error('Input came on stdin too late to join the prompt.');
  });
  return true;
}

/** The text of a file that a flag names. */
export function readTextFile(path: string): string {
  const { text, warnings } = decodeText(readFileSync(path));
  warn(path, warnings);
  return text;
}

export function warn(source: string, warnings: string[]): void {
  for (const warning of warnings) process.stderr.write(`[warn] ${source}: ${warning}\n`);
}

/** Stops just past the limit, so that a model given by mistake, or a pipe with no end, is refused at once. */
export async function readAtMost(stream: AsyncIterable<Buffer>, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > limit) break;
  }
  return Buffer.concat(chunks);
}

/** Parses a flag's value, and says what it may be when it is anything else. */
export function wholeNumber(min: number, max: number): (text: string) => number {
  const range = max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `from ${min} up`;
  const schema = z
    .int({ error: `must be a whole number ${range}` })
    .min(min)
    .max(max);
  return (text) => {
    const { data, error } = parseNumber(text, schema);
    if (error) throw new InvalidArgumentError(`It ${error.issues[0]?.message}.`);
    return data;
  };
}
