import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function preferencesRoutes({ preferences }: Services): Router['preferences'] {
  return {
    watch: rpc.preferences.watch.handler(({ signal }) => preferences.current.watch(signal)),
    update: rpc.preferences.update.handler(({ input }) => preferences.update(input)),
    changeLoad: rpc.preferences.changeLoad.handler(({ input }) => preferences.changeLoad(input)),
  };
}
