import { clsx } from 'clsx';
import { memo, useEffect, useLayoutEffect, useRef, useState, type ReactNode, type RefObject } from 'react';
import { PAGE_SIZE, type Message } from '../../contract/chats.ts';
import { reportError } from '../components/toasts.ts';
import { api, useConnection } from '../connection/connection.ts';
import { useFound, type Found } from '../state/chat-found.ts';
import { pointOut } from './point-out.ts';
import { Reply } from './reply.tsx';
import { UserMessage } from './user-message.tsx';

export interface PageSource {
  chatId: string;
  lastId: string;
  /** The last pages come with the chat. */
  given?: Message[];
}

interface Props extends PageSource {
  index: number;
  last: boolean;
  /** Called when the page has scrolled to one of its messages. */
  onScrolled: () => void;
}

/** Long enough for a page to have been laid out, with its formulas. */
const SETTLE_MS = 1000;

/** Far enough ahead that scrolling seldom meets a page that has yet to arrive. */
const LOOK_AHEAD = '100% 0px';

function useHasBeenNear(element: RefObject<HTMLElement | null>, looks: boolean): boolean {
  const [near, setNear] = useState(false);
  useEffect(() => {
    if (!looks || !element.current) return;
    const observer = new IntersectionObserver(
      (entries) => {
        if (entries.some(({ isIntersecting }) => isIntersecting)) setNear(true);
      },
      { root: element.current.closest('section'), rootMargin: LOOK_AHEAD },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [element, looks]);
  return near;
}

/** A page's messages, fetched once it is `wanted` or nears the screen. Another branch's stay until this one's are here. */
function usePage(
  { chatId, lastId, given }: PageSource,
  element: RefObject<HTMLElement | null>,
  wanted: boolean,
): Message[] | undefined {
  const [messages, setMessages] = useState(given);
  if (given && given !== messages) setMessages(given);
  const near = useHasBeenNear(element, !messages);
  const connected = useConnection(({ client }) => client !== null);
  const lacking = messages ? messages.at(-1)?.id !== lastId : wanted || near;

  useEffect(() => {
    if (!lacking || !connected) return;
    let current = true;
    api()
      .chats.page({ chatId, messageId: lastId })
      .then(
        (page) => current && setMessages(page),
        (error: unknown) => current && reportError(error),
      );
    return () => {
      current = false;
    };
  }, [chatId, lastId, lacking, connected]);
  return given ?? messages;
}

/** The browser may skip a page that is off the screen only once it knows its height, or scrolling would jump. */
function useMeasured(messages: Message[] | undefined): boolean {
  const lastId = messages?.at(-1)?.id;
  const [measuredId, setMeasuredId] = useState<string>();
  useEffect(() => {
    if (lastId === undefined) return;
    const timer = setTimeout(setMeasuredId, SETTLE_MS, lastId);
    return () => clearTimeout(timer);
  }, [lastId]);
  return lastId !== undefined && lastId === measuredId;
}

function foundIn(found: Found | null, chatId: string, page: number): Found | null {
  return found?.chatId === chatId && Math.floor(found.position / PAGE_SIZE) === page ? found : null;
}

/** A run of messages, or the room for them until they are needed. */
export const Page = memo(function Page({ index, last, onScrolled, ...source }: Props): ReactNode {
  const { chatId } = source;
  const element = useRef<HTMLDivElement>(null);
  const found = useFound((state) => foundIn(state.found, chatId, index));
  const aboveFound = useFound((state) => foundIn(state.found, chatId, index + 1) !== null);
  const messages = usePage(source, element, found !== null);
  const measured = useMeasured(messages);
  const place = messages?.findIndex(({ id }) => id === found?.messageId) ?? -1;

  useLayoutEffect(() => {
    const message = element.current?.children[place];
    if (!found || !(message instanceof HTMLElement)) return;
    onScrolled();
    const unmark = pointOut(message, found.words);
    return () => {
      unmark();
      // Coming back to this branch should not scroll here again.
      useFound.setState((state) => (state.found === found ? { found: null } : state));
    };
  }, [found, place, onScrolled]);

  return (
    <div
      ref={element}
      className={clsx(
        '[contain-intrinsic-block-size:auto_80rem]',
        measured && !last && '[content-visibility:auto]',
        !messages && 'h-320',
        // What the user is reading must stay put as this takes its true height.
        (!messages || (aboveFound && !measured)) && '[overflow-anchor:none]',
        found && '**:[&::highlight(found)]:bg-accent/25',
      )}
    >
      {/* Keyed by place, so that a switcher keeps the focus as its message gives way to another version. */}
      {messages?.map((message, at) =>
        message.role === 'user' ? (
          <UserMessage key={at} chatId={chatId} message={message} />
        ) : (
          <Reply key={at} chatId={chatId} message={message} last={last && at === messages.length - 1} />
        ),
      )}
    </div>
  );
});
