import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { MAX_ATTACHMENTS } from '../../../contract/attachments.ts';
import { formatNames } from '../../../contract/format.ts';
import type { Picture } from '../../../contract/images.ts';
import { textParts, type Part } from '../../../contract/parts.ts';
import { imageRefusal, type ModelChoice } from '../../inference/generation.ts';
import type { Services } from '../../services/services.ts';
import { hasCode, messageOf } from '../../support/errors.ts';
import { readAsParts } from '../../workspace/attachments/read-file.ts';
import { joinPrompt, MAX_INPUT_BYTES, readAtMost, readInput, warn } from './input.ts';

/** What `gesso run` asks, with the pictures that its parts name. */
export interface Question {
  parts: Part[];
  pictures: Picture[];
}

export interface QuestionFlags {
  attach?: string[];
  /** False is `--no-stdin`. */
  stdin?: boolean;
}

/** The attached files, then any piped input, and then the arguments. */
export async function readQuestion(
  words: string[],
  { attach = [], stdin }: QuestionFlags,
): Promise<Question> {
  if (attach.length > MAX_ATTACHMENTS) throw new Error(`--attach takes at most ${MAX_ATTACHMENTS} files.`);
  const pieces: Question[] = [];
  for (const path of attach) pieces.push(await readAttachment(path));
  const input = await readInput({ stdin }, words.length + attach.length > 0);
  const [text, pictures] = 'text' in input ? [input.text, []] : ['', input.pictures];
  const images = pictures.map(({ hash }): Part => ({ type: 'image', hash, name: 'stdin' }));
  pieces.push({ parts: [...images, ...textParts(joinPrompt(text, words))], pictures });
  return {
    parts: pieces.flatMap((piece) => piece.parts),
    pictures: pieces.flatMap((piece) => piece.pictures),
  };
}

async function readAttachment(path: string): Promise<Question> {
  try {
    const bytes = await readAtMost(createReadStream(path), MAX_INPUT_BYTES);
    const { notes, ...file } = await readAsParts(basename(path), bytes);
    warn(path, notes);
    return file;
  } catch (error) {
    throw new Error(`${path} was not attached. ${reasonFor(error)}`, { cause: error });
  }
}

function reasonFor(error: unknown): string {
  if (hasCode(error, 'ENOENT')) return 'There is no such file.';
  return hasCode(error, 'EISDIR') ? 'It is a folder. Attach the files in it.' : messageOf(error);
}

/** Refuses before the model is loaded, and names those that would do. */
export function checkCanSee({ library, remotes }: Services, model: ModelChoice): void {
  const refusal = imageRefusal(model);
  if (!refusal) return;
  const usable = [...library.models.value.filter(({ problem }) => problem === null), ...remotes.models()];
  const seeing = usable.filter(({ name, vision }) => vision && name !== model.name).map(({ name }) => name);
  const offer = seeing.length > 0 ? ` With -m, you can choose ${formatNames(seeing)}.` : '';
  throw new Error(refusal.message + offer);
}
