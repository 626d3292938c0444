import { useEffect, useState } from 'react';
import { referenceTo, type Attached, type AttachmentCost } from '../../contract/attachments.ts';
import { api, useConnection } from '../connection/connection.ts';
import { askSoon } from '../state/ask-soon.ts';
import { useChatOptions } from '../state/chat-options.ts';
import { useRemote } from '../state/remote.ts';
import { useTray } from '../state/attachments.ts';

/** Typing in the system prompt changes the room, and need not be counted key by key. */
const SETTLE_MS = 150;
/** No ordinary text takes as little as a third of its estimate. */
const ESTIMATE_MARGIN = 3;

export interface Cost extends Partial<AttachmentCost> {
  error?: string;
  /** Of all the files. Undefined until each has been counted. */
  tokens?: number;
  /** Whether they are certain not to fit. */
  overflows: boolean;
}

type Answer = Omit<Cost, 'overflows'> & { model?: string };

/** Undefined until it has been counted, and null if it cannot be. */
export function countOf(
  cost: Pick<Cost, 'files'>,
  file: Attached,
): AttachmentCost['files'][string] | undefined {
  return cost.files?.['id' in file ? file.id : file.hash];
}

function total(answer: Answer, files: Attached[]): Cost {
  if (files.some((file) => countOf(answer, file) === undefined)) return { ...answer, overflows: false };
  const counts = files.flatMap((file) => countOf(answer, file) ?? []);
  const tokens = counts.reduce((sum, count) => sum + count.tokens, 0);
  const least = counts.reduce((sum, count) => sum + count.tokens / (count.exact ? 1 : ESTIMATE_MARGIN), 0);
  return { ...answer, tokens, overflows: least >= (answer.room ?? Infinity) };
}

interface PendingCost extends Cost {
  /** Waits for the count, if the files have none yet. */
  willOverflow: () => Promise<boolean>;
}

/** What the files that wait in a chat's composer would cost with this model. */
export function useCost(chatId: string | null, model: string | undefined): PendingCost {
  const client = useConnection((connection) => connection.client);
  const { files } = useTray(chatId);
  const { preset, systemPrompt = '' } = useChatOptions(chatId) ?? {};
  // The context's length follows the load settings, and shows once the model is loaded with them.
  const load = useRemote(({ preferences }) => preferences.load);
  const context = useRemote(({ engine }) =>
    engine.state === 'ready' && engine.model === model ? engine.placement.contextLength : null,
  );
  const [loaded, setLoaded] = useState(context);
  if (context !== null && context !== loaded) setLoaded(context);
  const [answer, setAnswer] = useState<Answer>({});

  useEffect(() => {
    if (!client || model === undefined || files.length === 0) return;
    const input = { attached: files.map(referenceTo), model, preset, systemPrompt };
    return askSoon(
      SETTLE_MS,
      (signal) => client.attachments.cost(input, { signal }),
      (cost) => setAnswer({ ...cost, model }),
      (error) => setAnswer({ error, model }),
    );
  }, [client, files, model, preset, systemPrompt, load, loaded]);

  const cost: Cost = answer.model === model && files.length > 0 ? total(answer, files) : { overflows: false };

  async function willOverflow(): Promise<boolean> {
    const settled = files.length === 0 || cost.tokens !== undefined || cost.error !== undefined;
    if (settled || model === undefined) return cost.overflows;
    const counted = await api().attachments.cost({
      attached: files.map(referenceTo),
      model,
      preset,
      systemPrompt,
    });
    return total(counted, files).overflows;
  }
  return { ...cost, willOverflow };
}
