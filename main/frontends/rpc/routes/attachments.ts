import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function attachmentsRoutes({ attachments }: Services): Router['attachments'] {
  return {
    add: rpc.attachments.add.handler(async ({ input, signal }) =>
      attachments.add(input.name, await input.content.bytes(), signal),
    ),
    text: rpc.attachments.text.handler(({ input }) => attachments.text(input.attachmentId)),
    cost: rpc.attachments.cost.handler(({ input: { attachmentIds, model, ...options }, signal }) =>
      attachments.cost(attachmentIds, model, options, signal),
    ),
  };
}
