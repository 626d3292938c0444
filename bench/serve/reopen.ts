import { resolveSettings } from '../../contract/settings.ts';
import { Activity } from '../../main/activity/activity.ts';
import { Engine } from '../../main/engine/supervisor/engine.ts';
import {
  textMessage,
  type GenerationResult,
  type LocalModel,
  type PromptMessage,
} from '../../main/inference/generation.ts';
import { follow } from '../../main/workspace/works/recording.ts';
import { median } from '../support/statistics.ts';
import type { Row } from '../support/suite.ts';
import { question, remark } from './texts.ts';

const CHAT_TOKENS = 4000;

async function longChat(engine: Engine, model: LocalModel): Promise<PromptMessage[]> {
  const messages: PromptMessage[] = [textMessage('user', remark(0))];
  while ((await engine.countTokens(model, { messages, settings: resolveSettings({}) })) < CHAT_TOKENS) {
    const index = messages.length;
    messages.push(textMessage('assistant', remark(index)), textMessage('user', remark(index + 1)));
  }
  return messages;
}

/** A long chat is read once. Then a new engine process answers its next message, `restarts` times over. */
export async function reopenRow(model: LocalModel, cacheFolder: string, restarts: number): Promise<Row> {
  let messages: PromptMessage[] | undefined;
  const turn = async (): Promise<{ ms: number; result: GenerationResult }> => {
    const engine = new Engine({ activity: new Activity(), cacheFolder });
    try {
      await engine.load(model);
      messages ??= await longChat(engine, model);
      // Seeded, yet free to reuse a prompt.
      const settings = resolveSettings({ seed: 1, reproducible: false, max_tokens: 1, ignore_eos: true });
      const started = performance.now();
      const result = await follow(engine.generate(model, { messages, settings }));
      const ms = performance.now() - started;
      messages.push(
        { role: 'assistant', parts: result.parts },
        textMessage('user', question(messages.length)),
      );
      return { ms, result };
    } finally {
      await engine.close();
    }
  };

  const cold = await turn();
  const reopened = [];
  for (let restart = 0; restart < restarts; restart++) reopened.push(await turn());
  const ours = median(reopened.map(({ ms }) => ms));
  const kinds = reopened.flatMap(({ result }) => result.dispatch.map(({ kind }) => kind));
  return {
    name: `first token, a chat of ${cold.result.usage.prompt_tokens} tokens after a restart`,
    unit: 'ms',
    ours,
    peer: cold.ms,
    peer_name: 'reading it',
    speedup: cold.ms / ours,
    dispatch: [...new Set(kinds.filter((kind) => kind.startsWith('prompt.')))].join(', '),
    note: 'the model is loaded, and the file is in the page cache',
  };
}
