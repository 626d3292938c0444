import { mergeFrames } from '../../../contract/canvas.ts';
import type { ChatEvent } from '../../../contract/chats.ts';

/** What a streaming reply tells its watchers between snapshots. */
export type ChatUpdate = Exclude<ChatEvent, { type: 'snapshot' }>;

export function mergeUpdates(earlier: ChatUpdate, later: ChatUpdate): ChatUpdate {
  if (earlier.type === 'delta' && later.type === 'delta') {
    const content = earlier.content + later.content;
    return { ...later, content, reasoning: earlier.reasoning + later.reasoning };
  }
  if (earlier.type === 'frame' && later.type === 'frame') {
    return { ...later, frame: mergeFrames(earlier.frame, later.frame) };
  }
  return later;
}
