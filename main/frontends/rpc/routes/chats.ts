import { listChanges } from '../../../workspace/recording/list-changes.ts';
import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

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
