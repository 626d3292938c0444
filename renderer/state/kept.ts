import { create, type StoreApi, type UseBoundStore } from 'zustand';
import { createJSONStorage, persist, type StateStorage } from 'zustand/middleware';
import { reportError } from '../components/toasts.ts';

const NO_ROOM =
  'There is no room to save unsent text, so a restart would lose it. Send or shorten your longest drafts.';

/** The stores whose last write failed. The user is told once, and not at every key. */
const unsaved = new Set<string>();

const storage: StateStorage = {
  getItem: (name) => localStorage.getItem(name),
  removeItem: (name) => localStorage.removeItem(name),
  setItem: (name, value) => {
    try {
      localStorage.setItem(name, value);
      unsaved.delete(name);
    } catch {
      if (unsaved.size === 0) reportError(NO_ROOM);
      unsaved.add(name);
    }
  },
};

/** A store that outlasts the page. Each tab writes it whole, so each takes over what another has written. */
export function createKept<State extends object>(
  name: string,
  initial: State,
): UseBoundStore<StoreApi<State>> {
  const store = create<State>()(
    persist(() => initial, {
      name,
      storage: createJSONStorage(() => storage),
      merge: (saved) => ({ ...initial, ...(saved as Partial<State>) }),
    }),
  );
  addEventListener('storage', ({ key }) => {
    if (key === name) void store.persist.rehydrate();
  });
  return store;
}
