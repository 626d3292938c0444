import {
  Box,
  Brush,
  Ellipsis,
  MessageSquare,
  SwatchBook,
  TextSearch,
  X,
  type LucideIcon,
} from 'lucide-react';
import { useEffect, useState } from 'react';
import { presetInUse } from '../../contract/presets.ts';
import { fold, HITS_PER_PAGE, type SearchHit, type SearchResult } from '../../contract/search.ts';
import type { ListEntry } from '../../contract/works.ts';
import { api } from '../connection/connection.ts';
import { askSoon } from '../state/ask-soon.ts';
import { openHit } from '../state/chat-found.ts';
import { changeOptions, useChatOptions } from '../state/chat-options.ts';
import { shortcutOf } from '../state/commands.ts';
import { chooseModel, useChatModels, useCurrentModel } from '../state/model-actions.ts';
import { usePresets } from '../state/presets.ts';
import { useRemote } from '../state/remote.ts';
import { openCanvas, openChat, useView } from '../state/view.ts';
import { ACTIONS } from './actions.ts';

interface Answer extends SearchResult {
  query: string;
  error: string | null;
}

const NOTHING: Answer = { query: '', hits: [], more: false, error: null };

/** The messages that match. Those of the last query stay until the new ones are here, so that nothing flickers. */
function useHits(query: string, limit: number): Answer {
  const [answer, setAnswer] = useState(NOTHING);
  if (query === '' && answer !== NOTHING) setAnswer(NOTHING);
  useEffect(() => {
    if (query === '') return;
    return askSoon(
      0,
      () => api().chats.search({ query, limit }),
      (result) => setAnswer({ ...result, query, error: null }),
      (error) => setAnswer({ ...NOTHING, query, error }),
    );
  }, [query, limit]);
  return answer;
}

export interface Choice {
  key: string;
  title: string;
  Icon: LucideIcon;
  run: () => void;
  note?: string;
  snippet?: SearchHit['snippet'];
  destructive?: boolean;
  /** Whether the palette stays open. */
  stays?: boolean;
}

export interface Section {
  name: string;
  items: Choice[];
}

interface Results {
  sections: Section[];
  searching: boolean;
  /** Why messages could not be searched. */
  error: string | null;
}

const PER_SECTION = 6;
const CANCEL: Choice = { key: 'Cancel', title: 'Cancel', Icon: X, run: () => undefined };
const DAY = new Intl.DateTimeFormat('en', { dateStyle: 'medium' });

/** Folding ten thousand titles at every key would be felt. */
const foldedTitles = new WeakMap<ListEntry, string>();

function foldedTitle(entry: ListEntry): string {
  const title = foldedTitles.get(entry) ?? fold(entry.title);
  foldedTitles.set(entry, title);
  return title;
}

/** A command is found by how its words begin, so that "move" does not find "remove". */
function beginsWords(words: string[], text: string): boolean {
  const spaced = ` ${fold(text)}`;
  return words.every((word) => spaced.includes(` ${word}`));
}

/** What the palette offers for a query. Messages come last, so that their late arrival moves nothing. */
export function useSections(query: string): Results {
  // How many times the user has asked each section for more.
  const [asked, setAsked] = useState({ query, times: new Map<string, number>() });
  if (asked.query !== query) setAsked({ query, times: new Map() });
  const timesOf = (name: string): number => asked.times.get(name) ?? 0;
  const answer = useHits(query, HITS_PER_PAGE * (timesOf('Messages') + 1));
  const chats = useRemote((remote) => remote.chats);
  const canvases = useRemote((remote) => remote.canvases);
  const models = useChatModels();
  const model = useCurrentModel();
  const presets = usePresets();
  const chatId = useView((view) => view.chatId ?? null);
  const options = useChatOptions(chatId);
  const preset = presetInUse(presets, { model: model ?? null, audience: 'app', preset: options?.preset });

  const words = fold(query).split(/\s+/);
  const fits = (folded: string): boolean => words.every((word) => folded.includes(word));
  const works = (list: ListEntry[], Icon: LucideIcon, open: (id: string) => void): IteratorObject<Choice> =>
    list
      .values()
      .filter((entry) => fits(foldedTitle(entry)))
      .map(({ id, title, updatedAt }) => ({
        key: id,
        title,
        Icon,
        note: DAY.format(updatedAt),
        run: () => open(id),
      }));
  const showMore = (name: string): Choice => ({
    key: `More ${name}`,
    title: `Show more ${name.toLowerCase()}`,
    Icon: Ellipsis,
    stays: true,
    run: () => setAsked({ query, times: new Map(asked.times).set(name, timesOf(name) + 1) }),
  });
  const firstOf = (name: string, choices: IteratorObject<Choice>): Choice[] => {
    const limit = PER_SECTION + HITS_PER_PAGE * timesOf(name);
    const taken = choices.take(limit + 1).toArray();
    return taken.length > limit ? taken.with(limit, showMore(name)) : taken;
  };

  const commands = ACTIONS.filter(
    ({ title, keywords = '', when }) => beginsWords(words, `${title} ${keywords}`) && (when?.() ?? true),
  ).map(({ title, Icon, run, command, destructive }) => ({
    key: title,
    title,
    Icon,
    run,
    destructive,
    note: command && shortcutOf(command),
  }));
  const chatChoices = works(chats, MessageSquare, openChat);
  const modelChoices = models
    .filter((other) => !('problem' in other && other.problem !== null) && fits(fold(`${other.name} model`)))
    .map(({ name }) => ({
      key: name,
      title: name,
      Icon: Box,
      note: name === model ? 'In use' : 'Use',
      run: () => chooseModel(name),
    }));
  const presetChoices = presets.presets
    .filter(({ name }) => fits(fold(`${name} preset`)))
    .map(({ id, name }) => ({
      key: id,
      title: name,
      Icon: SwatchBook,
      note: id === preset?.id ? 'In use' : 'Use in this chat',
      run: () => {
        if (options) changeOptions(chatId, { ...options, preset: id });
        openChat(chatId);
      },
    }));
  const hitChoices = answer.hits.map((hit) => ({
    key: hit.messageId,
    title: hit.title,
    Icon: TextSearch,
    note: DAY.format(hit.createdAt),
    snippet: hit.snippet,
    run: () => openHit(hit),
  }));

  const harmless = commands.filter(({ destructive }) => !destructive);
  const destructive = commands.filter((choice) => !harmless.includes(choice));
  const choices: Record<string, Choice[]> =
    query === ''
      ? { 'Recent chats': chatChoices.take(PER_SECTION).toArray(), Commands: harmless, Remove: destructive }
      : {
          Commands: harmless,
          Chats: firstOf('Chats', chatChoices),
          Canvases: firstOf('Canvases', works(canvases, Brush, openCanvas)),
          Models: firstOf('Models', modelChoices.values()),
          Presets: options ? presetChoices : [],
          Remove: destructive,
          Messages: answer.more ? [...hitChoices, showMore('Messages')] : hitChoices,
        };
  const sections = Object.entries(choices).flatMap(([name, items]) =>
    items.length > 0 ? { name, items } : [],
  );
  // Enter takes the first row, so that one must never destroy anything.
  if (sections[0]?.items[0]?.destructive) sections[0].items.unshift(CANCEL);
  return { sections, searching: answer.query !== query, error: answer.error };
}
