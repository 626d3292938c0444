// A real model's replies, with and without the guard.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { resolveSettings } from '../../contract/settings.ts';
import { Activity } from '../../main/activity/activity.ts';
import { Engine } from '../../main/engine/supervisor/engine.ts';
import { textMessage, type GenerationResult } from '../../main/inference/generation.ts';
import { digestOf } from '../../main/models/lock.ts';
import { ROOT } from '../../main/support/installation.ts';
import { follow } from '../../main/workspace/works/recording.ts';
import { realModel } from '../../tests/support/real-model.ts';

export const MOST_TOKENS = 2048;
const AT_ONCE = 12;

export interface Question {
  text: string;
  temperature: number;
}

export interface Recorded extends Question {
  tokens: number[];
  ended: boolean;
}

export async function ask(questions: Question[], guarded: boolean): Promise<GenerationResult[]> {
  const engine = new Engine({ activity: new Activity() });
  const contextLength = AT_ONCE * (MOST_TOKENS + 128);
  const options = { contextLength, parallel: AT_ONCE, speculation: false };
  const model = { ...(await realModel()), options };
  const reply = ({ text, temperature }: Question): Promise<GenerationResult> => {
    const patch = { temperature, seed: 1, reproducible: false, max_tokens: MOST_TOKENS, loop_guard: guarded };
    const request = { messages: [textMessage('user', text)], settings: resolveSettings(patch) };
    return follow(engine.generate(model, { ...request, rewritable: true }));
  };
  try {
    return await Promise.all(questions.map(reply));
  } finally {
    await engine.close();
  }
}

/** The replies without the guard. They take minutes, so they are kept. */
export async function recorded(questions: Question[]): Promise<Recorded[]> {
  const path = join(
    ROOT,
    '.cache',
    'bench',
    `loops-${digestOf(JSON.stringify([questions, MOST_TOKENS]))}.json`,
  );
  if (existsSync(path)) return JSON.parse(readFileSync(path, 'utf8')) as Recorded[];
  const results = await ask(questions, false);
  const replies = questions.map((question, index) => ({
    ...question,
    tokens: results[index]?.tokens ?? [],
    ended: results[index]?.finishReason === 'stop',
  }));
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(replies));
  return replies;
}
