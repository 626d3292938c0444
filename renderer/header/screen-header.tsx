import { Menu } from '@base-ui/react/menu';
import { clsx } from 'clsx';
import { Activity, Ellipsis, PanelLeft, SlidersHorizontal, SquarePen } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { useShallow } from 'zustand/shallow';
import { IconButton } from '../components/icon-button.tsx';
import { DownloadsButton } from '../downloads/downloads-button.tsx';
import { WorkMenu } from '../sidebar/work-menu.tsx';
import { TitleInput } from '../sidebar/title-input.tsx';
import { useChatOptions } from '../state/chat-options.ts';
import { runs } from '../state/commands.ts';
import { startRenaming, type ListedWork } from '../state/works.ts';
import { useRemote } from '../state/remote.ts';
import { useSidebarShown, useView } from '../state/view.ts';
import { openedWork, useRenaming } from '../state/works.ts';

/** What follows the heading of an open chat or canvas: its menu, and the field that renames it. */
function WorkControls({ item }: { item: ListedWork }): ReactNode {
  const trigger = useRef<HTMLButtonElement>(null);
  const renaming = useRenaming(({ id }) => id === item.id);
  return (
    <>
      {renaming && (
        <TitleInput
          item={item}
          onDone={(byKeyboard) => {
            useRenaming.setState({ id: null });
            if (byKeyboard) trigger.current?.focus();
          }}
        />
      )}
      <Menu.Root>
        <Menu.Trigger
          ref={trigger}
          render={
            <IconButton label={item.kind === 'chat' ? 'Chat options' : 'Canvas options'} Icon={Ellipsis} />
          }
        />
        <WorkMenu item={item} onRename={() => startRenaming(item)} />
      </Menu.Root>
    </>
  );
}

function Dot({ className }: { className: string }): ReactNode {
  return <span className={clsx('absolute top-0.5 right-0.5 size-1.5 rounded-full', className)} />;
}

interface Props {
  title: string;
  /** Whether the inspector holds changed settings. By default, those of the open chat count. */
  steered?: boolean;
}

export function ScreenHeader(props: Props): ReactNode {
  const { title } = props;
  const sidebarShown = useSidebarShown();
  const view = useView();
  const { panel } = view;
  const item = useRemote(useShallow((remote) => openedWork(view, remote)));
  const renaming = useRenaming(({ id }) => id === item?.id);
  const options = useChatOptions(view.chatId ?? null);
  const steered =
    props.steered ??
    (options !== null &&
      (options.systemPrompt !== '' ||
        Object.keys({ ...options.settings, ...options.canvasSettings }).length > 0));
  const warned = useRemote(({ outcomes }) => outcomes.some(({ level }) => level === 'warning'));

  return (
    <header className={clsx('title-bar', !sidebarShown && 'title-bar-leading')}>
      <title>{`${title} – Gesso`}</title>
      {!sidebarShown && (
        <>
          <IconButton label="Show sidebar" Icon={PanelLeft} {...runs('toggle-sidebar')} />
          <IconButton label="New chat" Icon={SquarePen} {...runs('new-chat')} />
        </>
      )}
      <h1 className={renaming ? 'sr-only' : 'min-w-0 flex-1 truncate px-2.5 font-medium'}>{title}</h1>
      {item && <WorkControls item={item} />}
      <DownloadsButton />
      <IconButton
        label="Sampling"
        Icon={SlidersHorizontal}
        {...runs('toggle-sampling')}
        aria-pressed={panel === 'sampling'}
        aria-description={steered ? 'Has changed settings' : undefined}
      >
        {steered && <Dot className="bg-accent" />}
      </IconButton>
      <IconButton
        label="Activity"
        Icon={Activity}
        {...runs('toggle-activity')}
        aria-pressed={panel === 'activity'}
        aria-description={warned ? 'Has warnings' : undefined}
      >
        {warned && <Dot className="bg-warning" />}
      </IconButton>
    </header>
  );
}
