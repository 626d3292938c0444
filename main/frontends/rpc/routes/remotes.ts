import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function remotesRoutes({ remotes }: Services): Router['remotes'] {
  return {
    list: rpc.remotes.list.handler(({ signal }) => remotes.list.watch(signal)),
    add: rpc.remotes.add.handler(({ input, signal }) => remotes.add(input, signal)),
    refresh: rpc.remotes.refresh.handler(({ signal }) => remotes.refresh(signal)),
    unsent: rpc.remotes.unsent.handler(({ input }) => remotes.unsent(input.model, input.settings)),
  };
}
