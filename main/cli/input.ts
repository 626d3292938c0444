import { readFileSync } from 'node:fs';
import { MAX_PDF_BYTES } from '../../contract/attachments.ts';
import { readFile } from '../attachments/read-file.ts';
import { decodeText } from '../support/decode.ts';
import { messageOf } from '../support/errors.ts';

/** After this long, input that has not ended may be a pipe that a program left open by mistake. */
const PATIENCE_MS = 2000;

/**
 * The piped or redirected input and then the arguments, since a model heeds a question best when it comes last.
 * It is empty if there is neither.
 */
export async function readPrompt(words: string[], { stdin }: { stdin?: boolean }): Promise<string> {
  const input = stdin === false || process.stdin.isTTY ? '' : await readInput();
  return [input.trimEnd(), words.join(' ')].filter((part) => part.trim() !== '').join('\n\n');
}

/** Read as an attachment is. A slow program may yet write, so no wait is ever cut short. */
async function readInput(): Promise<string> {
  const notice = setTimeout(() => {
    process.stderr.write(
      'Waiting for stdin to end, as it joins the prompt. If none is meant, pass --no-stdin.\n',
    );
  }, PATIENCE_MS);
  try {
    const bytes = await readAtMost(process.stdin, MAX_PDF_BYTES);
    clearTimeout(notice);
    if (bytes.toString().trim() === '') return '';
    const { text, notes } = await readFile(bytes);
    warn('stdin', notes);
    return text;
  } catch (error) {
    throw new Error(`The input on stdin cannot be used. ${messageOf(error)}`, { cause: error });
  }
}

/** The text of a file that a flag names. */
export function readTextFile(path: string): string {
  const { text, warnings } = decodeText(readFileSync(path));
  warn(path, warnings);
  return text;
}

function warn(source: string, warnings: string[]): void {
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
