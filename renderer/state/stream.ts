import { mergeFrames, type Frame } from '../../contract/canvas.ts';
import type { Message, ReplyEvent } from '../../contract/chats.ts';
import { appendParts, type Part } from '../../contract/parts.ts';

interface Mark {
  tokenCount: number;
  drawnAt: number;
}

/** A reply so far. */
export interface Stream {
  messageId: string;
  parts: Part[];
  /** The share of the prompt that the model has read, once it has said. */
  read: number | null;
  /** Tokens per second since `mark`'s predecessor, renewed slowly enough to be read. */
  speed: number | null;
  mark: Mark | null;
  /** A diffusion model's canvas, as one frame. */
  draft: Frame | undefined;
}

const SPEED_INTERVAL_MS = 500;

/** A snapshot may come in the middle of a reply. Its text is the truth, and the measurements carry on. */
export function startStream(
  { id, parts }: Message,
  draft: Frame | undefined,
  previous: Stream | null,
): Stream {
  if (previous?.messageId === id) return { ...previous, parts, draft };
  return { messageId: id, parts, read: null, speed: null, mark: null, draft };
}

export function advance(stream: Stream, event: ReplyEvent): Stream {
  if (event.type === 'reading') return { ...stream, read: event.completed / event.total };
  if (event.type === 'frame')
    return { ...stream, draft: mergeFrames(stream.draft ?? event.frame, event.frame) };

  const grown = { ...stream, parts: appendParts(stream.parts, event.parts) };
  const mark = { tokenCount: event.tokenCount, drawnAt: event.drawnAt };
  if (!stream.mark) return { ...grown, mark };
  const elapsed = mark.drawnAt - stream.mark.drawnAt;
  if (elapsed < SPEED_INTERVAL_MS) return grown;
  return { ...grown, mark, speed: ((mark.tokenCount - stream.mark.tokenCount) * 1000) / elapsed };
}
