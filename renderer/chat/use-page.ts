import { useEffect, useState, type RefObject } from 'react';
import type { Message } from '../../contract/chats.ts';
import { api, useConnection } from '../connection/connection.ts';
import { reportError } from '../components/toasts.ts';

export interface PageSource {
  chatId: string;
  lastId: string;
  /** The last pages come with the chat. */
  given?: Message[];
}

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
export function usePage(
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
