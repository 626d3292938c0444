import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function compareRoutes({ comparisons }: Services): Router['compare'] {
  return {
    watch: rpc.compare.watch.handler(({ signal }) => comparisons.latest.watch(signal)),
    start: rpc.compare.start.handler(({ input }) => comparisons.start(input)),
    stop: rpc.compare.stop.handler(() => comparisons.stop()),
    keep: rpc.compare.keep.handler(({ input }) => ({ chatId: comparisons.keep(input.id, input.side) })),
  };
}
