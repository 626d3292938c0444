import type { Services } from '../../services.ts';
import { rpc, type Router } from '../rpc.ts';

export function trashRoutes({ trash }: Services): Router['trash'] {
  return {
    list: rpc.trash.list.handler(({ signal }) => trash.list.watch(signal)),
    kept: rpc.trash.kept.handler(() => trash.kept()),
    remove: rpc.trash.remove.handler(({ input }) => trash.remove(input)),
    restore: rpc.trash.restore.handler(({ input }) => ({ name: trash.restore(input) })),
    erase: rpc.trash.erase.handler(({ input }) => trash.erase(input.things)),
  };
}
