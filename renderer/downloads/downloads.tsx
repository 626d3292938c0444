import { useEffect, useRef, type ReactNode } from 'react';
import { TransferCard } from './transfer-card.tsx';
import { useTransfers } from '../state/transfers.ts';
import { useView } from '../state/view.ts';
import { useHub } from '../state/hub.ts';

/** A card for each transfer, except one that shows in an open search result, which a card would push down. */
export function Downloads(): ReactNode {
  const searching = useView(({ screen }) => screen === 'models');
  const listed = useHub(({ open }) => (searching ? open?.quantizations : null));
  const all = useTransfers();
  const transfers = all.filter(
    ({ reference, phase }) => phase === 'done' || !listed?.some((other) => other.reference === reference),
  );

  // A transfer may be started far down the page.
  const newest = useRef<HTMLDivElement>(null);
  const newestId = all.at(-1)?.id;
  useEffect(() => {
    newest.current?.scrollIntoView({ block: 'nearest', behavior: 'smooth' });
  }, [newestId]);

  return transfers.map((transfer) => (
    <div key={transfer.id} ref={transfer.id === newestId ? newest : undefined} className="scroll-m-24">
      <TransferCard transfer={transfer} />
    </div>
  ));
}
