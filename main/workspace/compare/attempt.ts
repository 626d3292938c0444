import type { Message } from '../../../contract/chats.ts';
import { textOf } from '../../../contract/parts.ts';
import { newReply } from '../chats/new-message.ts';
import { STATUS } from '../works/recording.ts';
import type { GenerationEvent, GenerationResult } from '../../inference/generation.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import { messageOf } from '../../support/errors.ts';

/** One side of a comparison: a reply that is held in memory until the user keeps it. */
export class Attempt {
  readonly resolved: Resolution;
  reply: Message;
  result: GenerationResult | undefined;

  constructor(resolved: Resolution) {
    this.resolved = resolved;
    this.reply = newReply(resolved);
  }

  /** Never rejects: a failure becomes the reply's error, and leaves the other side alone. */
  async follow(events: AsyncIterable<GenerationEvent>, onChange: () => void): Promise<void> {
    const change = (fields: Partial<Message>): void => {
      this.reply = { ...this.reply, waiting: undefined, ...fields };
      onChange();
    };
    try {
      for await (const event of events) {
        const { content, reasoning, notices } = this.reply;
        if (event.type === 'parts') {
          change({
            content: content + textOf(event.parts),
            reasoning: reasoning + textOf(event.parts, 'reasoning'),
          });
        } else if (event.type === 'notice') {
          change({ notices: [...notices, event.message] });
        } else if (event.type === 'waiting') {
          change({ waiting: event.message });
        } else if (event.type === 'done') {
          const { usage, timings, finishReason, canvas } = (this.result = event.result);
          change({ usage, timings, status: STATUS[finishReason], canvasSettings: canvas?.settings });
        }
      }
    } catch (error) {
      change({ status: 'failed', error: messageOf(error) });
    }
  }
}
