import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function engineRoutes({ engine, presets }: Services): Router['engine'] {
  return {
    status: rpc.engine.status.handler(({ signal }) => engine.status.watch(signal)),
    residency: rpc.engine.residency.handler(({ signal }) => engine.residency.watch(signal)),
    load: rpc.engine.load.handler(async ({ input }) => {
      await engine.load(presets.resolve({ model: input.name, audience: 'app' }).model);
    }),
    unload: rpc.engine.unload.handler(({ input }) => engine.unload(input?.name)),
  };
}
