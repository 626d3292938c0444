import type { Model } from '../../contract/models.ts';
import type { RemoteModel } from '../../contract/remotes.ts';
import type { Transfer } from '../../contract/transfers.ts';
import { attempt, offer, toasts } from '../components/toasts.ts';
import { api } from '../connection/connection.ts';
import { createKept } from './kept.ts';
import { useRemote, type Remote } from './remote.ts';
import { forgetErased } from './trash-actions.ts';
import { openCanvas, useView } from './view.ts';

/** By chat: the model of one that was carried on from Compare, until the user chooses another there. */
const useOwnModels = createKept<Partial<Record<string, string>>>('gesso.chat-models', {});

forgetErased((isErased) => {
  for (const chatId of Object.keys(useOwnModels.getState()).filter(isErased)) setOwnModel(chatId, undefined);
});

/** The model that has been on show as the current one. While none is chosen, a new arrival does not displace it. */
let standing: string | undefined;

export function useModels(): Model[] {
  return useRemote((remote) => remote.models);
}

export function remoteModels({ remotes }: Pick<Remote, 'remotes'>): RemoteModel[] {
  return remotes.flatMap(({ models }) => models);
}

/** Those in the library, and then those of remote engines. */
export function useChatModels(): (Model | RemoteModel)[] {
  const remotes = useRemote((remote) => remote.remotes);
  return [...useModels().filter(canChat), ...remoteModels({ remotes })];
}

/** A masked language model only fills gaps, and an embedding model writes nothing. */
export function canChat({ family, embeds }: Model): boolean {
  return family !== 'masked-lm' && !embeds;
}

/** Models that were only found on the disk wait to be chosen: the first of them may well be the wrong one. */
export function hasModel({ models, remotes, preferences }: Remote): boolean {
  const isMeant = (model: Model): boolean =>
    canChat(model) && (!model.foundIn || model.name === preferences.model);
  return models.some(isMeant) || remoteModels({ remotes }).length > 0;
}

/** The model that answers the next message: the chosen one, or any that was added, or last one that was found. */
function currentOf({ models, remotes, preferences }: Remote, own?: string): string | undefined {
  const kept = models.filter(canChat);
  const all = [...kept, ...remoteModels({ remotes })];
  const [chosen] = [own, preferences.model, standing].flatMap(
    (wanted) => all.find(({ name }) => name === wanted) ?? [],
  );
  const usable = kept.filter(({ problem }) => problem === null);
  const added = usable.find(({ foundIn }) => !foundIn);
  return (
    chosen ??
    added ??
    remoteModels({ remotes })[0] ??
    usable[0] ??
    kept.find(({ foundIn }) => !foundIn)
  )?.name;
}

function chatOnShow({ screen, chatId } = useView.getState()): string {
  return screen === 'chat' ? (chatId ?? '') : '';
}

export function currentModel(): string | undefined {
  return currentOf(useRemote.getState(), useOwnModels.getState()[chatOnShow()]);
}

export function useCurrentModel(): string | undefined {
  const chatId = useView(chatOnShow);
  const own = useOwnModels((models) => models[chatId]);
  return useRemote((remote) => currentOf(remote, own));
}

export function setOwnModel(chatId: string, model: string | undefined): void {
  useOwnModels.setState({ [chatId]: model });
}

/** To write to a model that only stood in for a choice is to choose it. */
export async function keepCurrentModel(): Promise<void> {
  const remote = useRemote.getState();
  const model = currentOf(remote);
  const broken = remote.models.some(({ name, problem }) => name === model && problem !== null);
  if (model !== undefined && !broken && model === currentModel() && model !== remote.preferences.model)
    await api().preferences.update({ model });
}

function loadModel(name: string): void {
  attempt(async () => {
    try {
      await api().engine.load({ name });
    } catch (error) {
      // The engine's status already shows a failed load, and a cancelled one needs no word.
      const model = useRemote.getState().models.find((other) => other.name === name);
      if (model?.problem !== null) throw error;
    }
  });
}

export function unloadModel(name: string): void {
  attempt(() => api().engine.unload({ name }));
}

export function chooseModel(name: string): void {
  attempt(async () => {
    const { chatId } = useView.getState();
    await api().preferences.update({ model: name });
    if (chatId) setOwnModel(chatId, undefined);
    loadModel(name);
  });
}

/** Null asks for the starter. */
export function addModel(reference: string | null): void {
  attempt(() => api().models.add({ reference }));
}

export function pickModel(kind: 'gguf' | 'folder'): void {
  attempt(async () => {
    const path = await api().app.choosePath({ kind });
    if (path !== null) addModel(path);
  });
}

export function dismissTransfer(transferId: string): void {
  attempt(() => api().models.dismiss({ transferId }));
}

function welcome({ id, model, notes }: Transfer): void {
  if (model === null) return;
  // A transfer with notes stays on show until the user has read them.
  if (notes.length === 0) dismissTransfer(id);

  // It is put to use unasked only if there was no model to answer before.
  const { screen } = useView.getState();
  const remote = useRemote.getState();
  const added = remote.models.find(({ name }) => name === model);
  const alone = !hasModel({ ...remote, models: remote.models.filter((other) => other !== added) });
  if (added?.embeds) toasts.add({ title: `${model} is ready to embed texts, through the API` });
  else if (added && (!canChat(added) || (screen === 'canvas' && added.family !== 'autoregressive'))) {
    if (screen === 'canvas') toasts.add({ title: `${model} is ready` });
    else offer(`${model} is ready`, 'New canvas', openCanvas.bind(undefined, null));
  } else if (alone) {
    chooseModel(model);
  } else {
    offer(`${model} is ready`, 'Use it', () => {
      chooseModel(model);
    });
  }
}

/** Puts each model to use, or offers to, as its transfer ends. */
export function welcomeNewModels(): void {
  useRemote.subscribe((remote, previous) => {
    const { transfers } = remote;
    standing = remote.ready && hasModel(remote) ? currentOf(remote) : undefined;
    if (!previous.ready || transfers === previous.transfers) return;
    const known = previous.transfers.filter(({ phase }) => phase === 'done').map(({ id }) => id);
    transfers.filter(({ id, phase }) => phase === 'done' && !known.includes(id)).forEach(welcome);
  });
}
