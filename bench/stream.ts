import { setTimeout as sleep } from 'node:timers/promises';
import { textOf } from '../contract/parts.ts';
import type { SettingsPatch } from '../contract/settings.ts';
import { scriptReplies } from '../tests/interface/support/script.ts';
import { withSession, type Delta, type Session } from './stream/session.ts';
import { scriptedTexts } from './stream/texts.ts';
import { median, quantile } from './support/statistics.ts';
import { alone, type Row, type Suite } from './support/suite.ts';

interface Size {
  tokens: number;
  /** How many tokens are measured at each end. */
  window: number;
}

const FULL: Size = { tokens: 4000, window: 500 };
const QUICK: Size = { tokens: 1000, window: 150 };
/** Longer than a frame, so that each scripted token is drawn alone: the most that a token can cost. */
const SCRIPT_INTERVAL_MS = 25;
const WARM_UP_TOKENS = 400;

function running(tokens: number): SettingsPatch {
  return { max_tokens: tokens, ignore_eos: true, seed: 1, reproducible: false };
}

async function latencyRow(session: Session, deltas: Delta[]): Promise<Row> {
  const paints = await session.takePaints();
  // Space and Markdown's marks change nothing on the screen.
  const latencies = deltas
    .filter(({ parts }) => /\p{L}/u.test(textOf(parts)))
    .flatMap(({ tokenCount, drawnAt }) => {
      const paint = paints.find((candidate) => candidate.tokenCount >= tokenCount);
      return paint ? [paint.time - drawnAt] : [];
    });
  const note = `${latencies.length} tokens; 95th percentile ${quantile(latencies, 0.95).toFixed(1)} ms`;
  return alone('engine to painted token, median', 'ms', median(latencies), 'real model, WebSocket', note);
}

/** The page's cost per token at the end of a reply, with its cost at the start as the peer. */
async function costRow(
  session: Session,
  name: string,
  size: Size,
  onDelta: (delta: Delta, measured: boolean) => unknown,
): Promise<Row> {
  const { tokens, window } = size;
  const boundaries = [1, window, tokens - window, tokens - 1];
  const readings: Promise<{ tokenCount: number; ms: number }>[] = [];
  await session.reply(running(tokens), (delta) => {
    const { tokenCount } = delta;
    if (tokenCount >= (boundaries[readings.length] ?? Infinity)) {
      readings.push(session.mainThreadMs().then((ms) => ({ tokenCount, ms })));
    }
    return onDelta(delta, tokenCount <= window || tokenCount > tokens - 1.1 * window);
  });

  const [first, second, third, fourth] = await Promise.all(readings);
  if (!first || !second || !third || !fourth) throw new Error(`The reply (${name}) ended early.`);
  const start = (second.ms - first.ms) / (second.tokenCount - first.tokenCount);
  const end = (fourth.ms - third.ms) / (fourth.tokenCount - third.tokenCount);
  return {
    name: `page per token, last ${window} of ${tokens}: ${name}`,
    unit: 'ms',
    ours: end,
    peer: start,
    peer_name: `first ${window}`,
    speedup: start / end,
    dispatch: 'main thread CPU time',
  };
}

export const suite: Suite = ({ quick }) =>
  withSession(async (session) => {
    const size = quick ? QUICK : FULL;
    // Cold code would make the start of a reply look dear, and so flatter its end.
    await session.reply(running(WARM_UP_TOKENS), () => undefined);
    await session.takePaints();

    const deltas: Delta[] = [];
    const real = await costRow(session, 'real model', size, (delta) => deltas.push(delta));
    const rows = [await latencyRow(session, deltas), real];

    await session.services.engine.unload();
    for (const [, content] of scriptedTexts(WARM_UP_TOKENS)) {
      scriptReplies(session.services, { content, intervalMs: 5 });
      await session.reply({}, () => undefined);
    }
    for (const [name, content] of scriptedTexts(size.tokens)) {
      scriptReplies(session.services, { content });
      rows.push(
        await costRow(session, name, size, (_, measured) => sleep(measured ? SCRIPT_INTERVAL_MS : 2)),
      );
    }
    return rows;
  });
