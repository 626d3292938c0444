import { ORPCError } from '@orpc/server';
import { DISK_FULL } from '../../../../contract/trash.ts';
import type { Services } from '../../../services/services.ts';
import { faultOf } from '../../../store/sqlite/failures.ts';
import { messageOf } from '../../../support/errors.ts';
import { findOtherAppsChats, sourcesOf } from '../../../workspace/exchange/sources.ts';
import { listChanges } from '../../../workspace/works/works.ts';
import { PageFiles } from './page-files.ts';
import { rpc, type Router } from './rpc.ts';

export function chatsRoutes({ chats }: Services): Router['chats'] {
  return {
    list: rpc.chats.list.handler(({ signal }) => chats.list.watch(signal)),
    changes: rpc.chats.changes.handler(({ signal }) => listChanges(chats.list.watch(signal))),
    watch: rpc.chats.watch.handler(({ input, signal }) => chats.watch(input.chatId, signal, input.paged)),
    page: rpc.chats.page.handler(({ input }) => chats.page(input.chatId, input.messageId)),
    start: rpc.chats.start.handler(({ input: { text, model, attachmentIds, ...options } }) => ({
      chatId: chats.start(text, model, options, attachmentIds),
    })),
    send: rpc.chats.send.handler(({ input }) =>
      chats.send(input.chatId, input.text, input.model, input.attachmentIds),
    ),
    retry: rpc.chats.retry.handler(({ input }) => chats.retry(input.chatId, input.model)),
    regenerate: rpc.chats.regenerate.handler(({ input }) => ({
      messageId: chats.regenerate(input.chatId, input.messageId, input.model),
    })),
    continue: rpc.chats.continue.handler(({ input }) => ({
      messageId: chats.continue(input.chatId, input.messageId, input.model),
    })),
    edit: rpc.chats.edit.handler(({ input }) => ({
      messageId: chats.edit(input.chatId, input.messageId, input.text, input.model, input.attachmentIds),
    })),
    show: rpc.chats.show.handler(({ input }) => ({ position: chats.show(input.chatId, input.messageId) })),
    context: rpc.chats.context.handler(({ input, signal }) =>
      chats.context(input.chatId, input.model, signal),
    ),
    search: rpc.chats.search.handler(({ input, signal }) =>
      chats.search.newest(input.query, input.limit, signal),
    ),
    stop: rpc.chats.stop.handler(({ input }) => chats.stop(input.chatId)),
    configure: rpc.chats.configure.handler(({ input: { chatId, ...options } }) =>
      chats.configure(chatId, options),
    ),
    rename: rpc.chats.rename.handler(({ input }) => chats.rename(input.chatId, input.title)),
    pin: rpc.chats.pin.handler(({ input }) => chats.pin(input.chatId, input.pinned)),
  };
}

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

export function compareRoutes({ comparisons }: Services): Router['compare'] {
  return {
    watch: rpc.compare.watch.handler(({ signal }) => comparisons.latest.watch(signal)),
    start: rpc.compare.start.handler(({ input }) => comparisons.start(input)),
    stop: rpc.compare.stop.handler(() => comparisons.stop()),
    keep: rpc.compare.keep.handler(({ input }) => ({ chatId: comparisons.keep(input.id, input.side) })),
  };
}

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

export function canvasesRoutes({ canvases }: Services): Router['canvases'] {
  return {
    list: rpc.canvases.list.handler(({ signal }) => canvases.list.watch(signal)),
    watch: rpc.canvases.watch.handler(({ input, signal }) => canvases.watch(input.canvasId, signal)),
    start: rpc.canvases.start.handler(({ input }) => ({ canvasId: canvases.start(input) })),
    run: rpc.canvases.run.handler(({ input: { canvasId, ...request } }) => canvases.run(canvasId, request)),
    redo: rpc.canvases.redo.handler(({ input: { canvasId, ...request } }) =>
      canvases.redo(canvasId, request),
    ),
    pinText: rpc.canvases.pinText.handler(({ input }) => canvases.pinText(input.canvasId, input)),
    unpinAll: rpc.canvases.unpinAll.handler(({ input }) => canvases.unpinAll(input.canvasId)),
    show: rpc.canvases.show.handler(({ input }) => canvases.show(input.canvasId, input.runId)),
    stop: rpc.canvases.stop.handler(({ input }) => canvases.stop(input.canvasId)),
    rename: rpc.canvases.rename.handler(({ input }) => canvases.rename(input.canvasId, input.title)),
    pin: rpc.canvases.pin.handler(({ input }) => canvases.pin(input.canvasId, input.pinned)),
  };
}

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
