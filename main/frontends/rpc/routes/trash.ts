import { ORPCError } from '@orpc/server';
import { DISK_FULL } from '../../../../contract/trash.ts';
import type { Services } from '../../../services/services.ts';
import { faultOf } from '../../../store/failures.ts';
import { messageOf } from '../../../support/errors.ts';
import { rpc, type Router } from '../rpc.ts';

function markFullDisk(error: unknown): never {
  throw faultOf(error) === 'full'
    ? new ORPCError(DISK_FULL, { message: messageOf(error), cause: error })
    : error;
}

export function trashRoutes({ trash, removeModel }: Services): Router['trash'] {
  return {
    list: rpc.trash.list.handler(({ signal }) => trash.list.watch(signal)),
    kept: rpc.trash.kept.handler(() => trash.kept()),
    remove: rpc.trash.remove.handler(({ input }) => trash.remove(input).catch(markFullDisk)),
    eraseModel: rpc.trash.eraseModel.handler(({ input }) => removeModel(input.name)),
    restore: rpc.trash.restore.handler(({ input }) => ({ name: trash.restore(input) })),
    erase: rpc.trash.erase.handler(({ input }) => trash.erase(input.things)),
  };
}
