import { readHeaderSync } from '../../../gguf/header.ts';
import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function modelsRoutes({ library, transfers, planner, presets }: Services): Router['models'] {
  return {
    list: rpc.models.list.handler(({ signal }) => library.models.watch(signal)),
    catalogue: rpc.models.catalogue.handler(() => library.catalogue()),
    add: rpc.models.add.handler(({ input }) => ({ transferId: transfers.start(input.reference) })),
    transfers: rpc.models.transfers.handler(({ signal }) => transfers.watch(signal)),
    dismiss: rpc.models.dismiss.handler(({ input }) => transfers.dismiss(input.transferId)),
    pause: rpc.models.pause.handler(({ input }) => transfers.pause(input.transferId)),
    resume: rpc.models.resume.handler(({ input }) => transfers.resume(input.transferId)),
    cancel: rpc.models.cancel.handler(({ input }) => transfers.cancel(input.transferId)),
    disk: rpc.models.disk.handler(({ signal }) => library.finder.status.watch(signal)),
    scan: rpc.models.scan.handler(() => library.finder.scan()),
    addFolder: rpc.models.addFolder.handler(async ({ input }) => {
      await library.finder.addFolder(input.path);
    }),
    removeFolder: rpc.models.removeFolder.handler(async ({ input }) => {
      await library.finder.removeFolder(input.path);
    }),
    showHidden: rpc.models.showHidden.handler(() => library.finder.showHidden()),
    changeLoad: rpc.models.changeLoad.handler(({ input: { name, ...change } }) =>
      library.changeLoad(name, change),
    ),
    template: rpc.models.template.handler(({ input }) => {
      const template = readHeaderSync(library.get(input.name).path).metadata.get('tokenizer.chat_template');
      return typeof template === 'string' ? template : null;
    }),
    plan: rpc.models.plan.handler(({ input }) =>
      planner.plan(presets.resolve({ model: input.name, audience: 'app' }).model),
    ),
  };
}
