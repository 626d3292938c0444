import type { AttachmentCost } from '../../../contract/attachments.ts';
import { textMessage } from '../../inference/generation.ts';
import type { Inference } from '../../inference/inference.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import { promptMessages } from '../chats/turn.ts';

export type Counter = Pick<Inference, 'countTokens' | 'load'>;

/** Between what prose and what code come to. */
const BYTES_PER_TOKEN = 3.5;
/** Past this many characters for each token of the context, counting would only hold up other replies. */
const HOPELESS = 32;
/** Stands for the question, so that the template is rendered the same with a file and without. */
const QUESTION = '?';

/** What each file adds to a prompt. `files` maps ids to text as the model reads it. */
export async function costOf(
  inference: Counter,
  resolution: Resolution,
  files: Map<string, string>,
  signal?: AbortSignal,
): Promise<AttachmentCost> {
  const { model, systemPrompt, settings } = resolution;
  const estimates = Object.fromEntries(
    [...files].map(([id, text]) => [id, { tokens: estimate(text), exact: false }]),
  );
  const placement = await inference.load(model).catch(() => null);
  if (!placement) {
    const length = model.kind === 'remote' ? model.remote.contextLength : null;
    return {
      files: estimates,
      room: length === null ? null : length - estimate(systemPrompt),
      caveat: model.kind === 'remote' ? 'the model is on another machine' : 'the model could not be loaded',
    };
  }

  const count = (text: string): Promise<number> => {
    const messages = promptMessages(systemPrompt, [textMessage('user', text + QUESTION)]);
    return inference.countTokens(model, { messages, settings }, signal);
  };
  const bare = await count('');
  const cost: AttachmentCost = { files: estimates, room: placement.contextLength - bare, caveat: null };
  for (const [id, text] of files) {
    if (text.length > placement.contextLength * HOPELESS) cost.caveat = 'there is too much text to count';
    else cost.files[id] = { tokens: (await count(text)) - bare, exact: true };
  }
  return cost;
}

function estimate(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}
