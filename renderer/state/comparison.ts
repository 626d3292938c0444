import type { Contender, Side } from '../../contract/compare.ts';
import { api } from '../connection/connection.ts';
import { createKept } from './kept.ts';
import { setOwnModel } from './model-actions.ts';
import { attempt } from '../components/toasts.ts';
import { openChat } from './view.ts';

interface Setup {
  text: string;
  /** A side with no model of its own has the one that chats use. */
  contenders: [Partial<Contender>, Partial<Contender>];
  sameSeed: boolean;
  /** -1 picks one for each comparison. */
  seed: number;
}

export const useSetup = createKept<Setup>('gesso.compare', {
  text: '',
  contenders: [{}, {}],
  sameSeed: true,
  seed: -1,
});

export function changeContender(side: Side, changes: Partial<Contender>): void {
  useSetup.setState(({ contenders: [left, right] }) => ({
    contenders: side === 0 ? [{ ...left, ...changes }, right] : [left, { ...right, ...changes }],
  }));
}

export function stopComparison(): void {
  attempt(() => api().compare.stop());
}

/** Opens one side as a chat, which keeps that side's model. Other chats keep theirs. */
export function carryOn(id: string, side: Side, model: string | null): void {
  attempt(async () => {
    const { chatId } = await api().compare.keep({ id, side });
    setOwnModel(chatId, model ?? undefined);
    openChat(chatId);
  });
}
