import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function tracesRoutes({ traces }: Services): Router['traces'] {
  return {
    overview: rpc.traces.overview.handler(({ input }) => traces.overview(input)),
    step: rpc.traces.step.handler(({ input }) => traces.step(input)),
    preview: rpc.traces.preview.handler(({ input }) => traces.preview(input, input.settings)),
    branch: rpc.traces.branch.handler(({ input }) => ({ messageId: traces.branch(input, input.token) })),
    storage: rpc.traces.storage.handler(() => traces.storage()),
    erase: rpc.traces.erase.handler(() => traces.erase()),
  };
}
