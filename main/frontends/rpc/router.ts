import { implement, ORPCError, type Router as ContractImplementation } from '@orpc/server';
import type { AppInfo, Command } from '../../../contract/app.ts';
import { contract } from '../../../contract/rpc/contract.ts';
import { DISK_FULL } from '../../../contract/trash.ts';
import { drafterOf } from '../../gguf/drafters-beside.ts';
import { readHeaderSync } from '../../gguf/header.ts';
import { projectorOf } from '../../gguf/projectors-beside.ts';
import { asLocal } from '../../inference/generation.ts';
import { answerOf } from '../../models/hub/failures.ts';
import type { Services } from '../../services/services.ts';
import { findPresetFiles, importFoundPresets } from '../../settings/presets/found.ts';
import { faultOf } from '../../store/sqlite/failures.ts';
import { messageOf } from '../../support/errors.ts';
import { VERSION } from '../../support/installation.ts';
import { findOtherAppsChats, sourcesOf } from '../../workspace/exchange/sources.ts';
import { listChanges } from '../../workspace/works/works.ts';
import { ApiControl } from '../api/control.ts';
import { PageFiles } from './page-files.ts';

export type Router = ContractImplementation<typeof contract, object>;

const rpc = implement(contract);

/** What the front end around the page adds to the services. */
export interface Host {
  kind: AppInfo['host'];
  choosePath?: (kind: 'gguf' | 'folder' | 'models' | 'adapter') => Promise<string | null>;
  /** What the native menu asks of the page, until `signal` aborts. */
  commands?: (signal?: AbortSignal) => AsyncIterable<Command>;
}

/** The contract, call by call. Nothing is decided in a route: each hands over to a service. */
export function createRouter(services: Services, host: Host, api = new ApiControl(services)): Router {
  const { activity, paths, store, preferences, presets } = services;
  const { library, transfers, hub, remotes, engine, inference, planner, removeModel } = services;
  const { chats, attachments, chatFiles, comparisons, traces, canvases, trash } = services;
  const page = new PageFiles(chatFiles);
  return {
    app: {
      info: rpc.app.info.handler(() => ({
        version: VERSION,
        host: host.kind,
        platform: process.platform,
        dataFolder: paths.home,
      })),
      commands: rpc.app.commands.handler(async function* ({ signal }) {
        if (host.commands) yield* host.commands(signal);
      }),
      choosePath: rpc.app.choosePath.handler(({ input }) => {
        if (!host.choosePath)
          throw new Error('A browser cannot choose a path on this machine. Type it instead.');
        return host.choosePath(input.kind);
      }),
    },
    activity: {
      outcomes: rpc.activity.outcomes.handler(({ signal }) => activity.outcomes.watch(signal)),
      log: rpc.activity.log.handler(({ signal }) => activity.log.watch(signal)),
    },
    api: {
      status: rpc.api.status.handler(({ signal }) => api.status.watch(signal)),
      update: rpc.api.update.handler(({ input }) => api.update(input)),
      requests: rpc.api.requests.handler(({ signal }) => api.traffic.requests.watch(signal)),
    },
    data: {
      notice: rpc.data.notice.handler(({ signal }) => store.notice.watch(signal)),
      dismissNotice: rpc.data.dismissNotice.handler(() => store.dismissNotice()),
    },
    models: {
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
      checkAdapter: rpc.models.checkAdapter.handler(({ input: { path, model } }) =>
        services.adapters.check(path, model === undefined ? undefined : library.get(model).path),
      ),
      template: rpc.models.template.handler(({ input }) => {
        const template = readHeaderSync(library.get(input.name).path).metadata.get('tokenizer.chat_template');
        return typeof template === 'string' ? template : null;
      }),
      projector: rpc.models.projector.handler(({ input }) => projectorOf(library.get(input.name))),
      drafter: rpc.models.drafter.handler(({ input }) => drafterOf(library.get(input.name))),
      plan: rpc.models.plan.handler(({ input }) =>
        planner.plan(asLocal(presets.resolve({ model: input.name, audience: 'app' }).model)),
      ),
    },
    hub: {
      search: rpc.hub.search.handler(({ input, signal }) => answerOf(hub.search(input, signal))),
      quantizations: rpc.hub.quantizations.handler(({ input, signal }) =>
        answerOf(hub.quantizations({ repo: input.repo, revision: null }, signal)),
      ),
      fit: rpc.hub.fit.handler(({ input, signal }) =>
        answerOf(hub.fit({ repo: input.repo, revision: null }, input.contextLength, signal)),
      ),
      access: rpc.hub.access.handler(() => hub.access()),
      saveToken: rpc.hub.saveToken.handler(async ({ input, signal }) => ({
        account: await hub.saveToken(input.token, signal),
      })),
      removeToken: rpc.hub.removeToken.handler(() => hub.removeToken()),
    },
    remotes: {
      list: rpc.remotes.list.handler(({ signal }) => remotes.list.watch(signal)),
      add: rpc.remotes.add.handler(({ input, signal }) => remotes.add(input, signal)),
      refresh: rpc.remotes.refresh.handler(({ signal }) => remotes.refresh(signal)),
      unsent: rpc.remotes.unsent.handler(({ input }) => remotes.unsent(input.model, input.settings)),
    },
    engine: {
      status: rpc.engine.status.handler(({ signal }) => engine.status.watch(signal)),
      residency: rpc.engine.residency.handler(({ signal }) => engine.residency.watch(signal)),
      load: rpc.engine.load.handler(async ({ input }) => {
        await inference.load(presets.resolve({ model: input.name, audience: 'app' }).model);
      }),
      unload: rpc.engine.unload.handler(({ input }) => engine.unload(input?.name)),
    },
    presets: {
      list: rpc.presets.list.handler(({ signal }) => presets.list.watch(signal)),
      ownSettings: rpc.presets.ownSettings.handler(({ input }) =>
        presets.ownSettings(input.model, input.chatTemplate),
      ),
      create: rpc.presets.create.handler(({ input }) => presets.create(input)),
      import: rpc.presets.import.handler(({ input }) =>
        presets.import(input.fileName, Buffer.from(input.base64, 'base64')),
      ),
      countFound: rpc.presets.countFound.handler(async () => (await findPresetFiles()).length),
      importFound: rpc.presets.importFound.handler(() => importFoundPresets(presets)),
      duplicate: rpc.presets.duplicate.handler(({ input }) => presets.duplicate(input.presetId)),
      update: rpc.presets.update.handler(({ input: { presetId, ...fields } }) =>
        presets.update(presetId, fields),
      ),
      choose: rpc.presets.choose.handler(({ input }) =>
        presets.choose(input.model, input.audience, input.presetId),
      ),
    },
    preferences: {
      watch: rpc.preferences.watch.handler(({ signal }) => preferences.current.watch(signal)),
      update: rpc.preferences.update.handler(({ input }) => preferences.update(input)),
      changeLoad: rpc.preferences.changeLoad.handler(({ input }) => preferences.changeLoad(input)),
    },
    chats: {
      list: rpc.chats.list.handler(({ signal }) => chats.list.watch(signal)),
      changes: rpc.chats.changes.handler(({ signal }) => listChanges(chats.list.watch(signal))),
      watch: rpc.chats.watch.handler(({ input, signal }) => chats.watch(input.chatId, signal, input.paged)),
      page: rpc.chats.page.handler(({ input }) => chats.page(input.chatId, input.messageId)),
      start: rpc.chats.start.handler(({ input: { text, model, attached, ...options } }) => ({
        chatId: chats.start(text, model, options, attached),
      })),
      send: rpc.chats.send.handler(({ input }) =>
        chats.send(input.chatId, input.text, input.model, input.attached),
      ),
      retry: rpc.chats.retry.handler(({ input }) => chats.retry(input.chatId, input.model)),
      regenerate: rpc.chats.regenerate.handler(({ input }) => ({
        messageId: chats.regenerate(input.chatId, input.messageId, input.model),
      })),
      continue: rpc.chats.continue.handler(({ input }) => ({
        messageId: chats.continue(input.chatId, input.messageId, input.model),
      })),
      edit: rpc.chats.edit.handler(({ input }) => ({
        messageId: chats.edit(input.chatId, input.messageId, input.text, input.model, input.attached),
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
    },
    attachments: {
      add: rpc.attachments.add.handler(async ({ input, signal }) =>
        attachments.add(input.name, await input.content.bytes(), signal),
      ),
      text: rpc.attachments.text.handler(({ input }) => attachments.text(input.attachmentId)),
      picture: rpc.attachments.picture.handler(({ input }) => {
        const { bytes, type } = attachments.picture(input.hash);
        return new Blob([bytes], { type });
      }),
      cost: rpc.attachments.cost.handler(({ input: { attached, model, ...options }, signal }) =>
        attachments.cost(attached, model, options, signal),
      ),
    },
    chatFiles: {
      export: rpc.chatFiles.export.handler(({ input }) => chatFiles.export(input.chatId, input.format)),
      exportAll: rpc.chatFiles.exportAll.handler(() => chatFiles.exportAll()),
      findInApps: rpc.chatFiles.findInApps.handler(() => findOtherAppsChats()),
      import: rpc.chatFiles.import.handler(async ({ input: { files, app }, signal }) =>
        page.import(files, signal, app && (await sourcesOf(app))),
      ),
      supply: rpc.chatFiles.supply.handler(({ input }) => page.supply(input.readId, input.bytes)),
      cancel: rpc.chatFiles.cancel.handler(() => chatFiles.cancel()),
    },
    compare: {
      watch: rpc.compare.watch.handler(({ signal }) => comparisons.latest.watch(signal)),
      start: rpc.compare.start.handler(({ input }) => comparisons.start(input)),
      stop: rpc.compare.stop.handler(() => comparisons.stop()),
      keep: rpc.compare.keep.handler(({ input }) => ({ chatId: comparisons.keep(input.id, input.side) })),
    },
    traces: {
      overview: rpc.traces.overview.handler(({ input }) => traces.overview(input)),
      step: rpc.traces.step.handler(({ input }) => traces.step(input)),
      preview: rpc.traces.preview.handler(({ input }) => traces.preview(input, input.settings)),
      branch: rpc.traces.branch.handler(({ input }) => ({ messageId: traces.branch(input, input.token) })),
      storage: rpc.traces.storage.handler(() => traces.storage()),
      erase: rpc.traces.erase.handler(() => traces.erase()),
    },
    canvases: {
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
    },
    trash: {
      list: rpc.trash.list.handler(({ signal }) => trash.list.watch(signal)),
      kept: rpc.trash.kept.handler(() => trash.kept()),
      remove: rpc.trash.remove.handler(({ input }) => trash.remove(input).catch(markFullDisk)),
      eraseModel: rpc.trash.eraseModel.handler(({ input }) => removeModel(input.name)),
      restore: rpc.trash.restore.handler(({ input }) => ({ name: trash.restore(input) })),
      erase: rpc.trash.erase.handler(({ input }) => trash.erase(input.things)),
    },
  };
}

function markFullDisk(error: unknown): never {
  throw faultOf(error) === 'full'
    ? new ORPCError(DISK_FULL, { message: messageOf(error), cause: error })
    : error;
}
