import { findOtherAppsChats, sourcesOf } from '../../../workspace/exchange/other-apps.ts';
import type { Services } from '../../../services/services.ts';
import { PageFiles } from '../page-files.ts';
import { rpc, type Router } from '../rpc.ts';

export function chatFilesRoutes({ chatFiles }: Services): Router['chatFiles'] {
  const page = new PageFiles(chatFiles);
  return {
    export: rpc.chatFiles.export.handler(({ input }) => chatFiles.export(input.chatId, input.format)),
    exportAll: rpc.chatFiles.exportAll.handler(() => chatFiles.exportAll()),
    findInApps: rpc.chatFiles.findInApps.handler(() => findOtherAppsChats()),
    import: rpc.chatFiles.import.handler(async ({ input: { files, app }, signal }) =>
      page.import(files, signal, app && (await sourcesOf(app))),
    ),
    supply: rpc.chatFiles.supply.handler(({ input }) => page.supply(input.readId, input.bytes)),
    cancel: rpc.chatFiles.cancel.handler(() => chatFiles.cancel()),
  };
}
