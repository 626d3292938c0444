import type { ReactNode } from 'react';
import { SETTING_GROUPS, SETTINGS_GUIDE } from '../../contract/settings-guide.ts';
import type { SettingsPatch } from '../../contract/settings.ts';
import { Fold } from '../components/fold.tsx';
import { useEditing } from './editing.ts';
import type { SettingName } from './patch.ts';
import { Setting } from './setting.tsx';

const NAMES = Object.keys(SETTINGS_GUIDE) as SettingName[];

interface Props {
  settings: SettingsPatch;
  onChange: (settings: SettingsPatch) => void;
}

interface GroupProps {
  title: string;
  /** How many of its values are set here, and how many by a layer below. */
  own: number;
  inherited?: number;
  /** How many the remote engine in use is not sent. */
  unsent?: number;
  children: ReactNode;
}

export function Group({ title, own, inherited = 0, unsent = 0, children }: GroupProps): ReactNode {
  const { owner } = useEditing();
  const summary = (
    <>
      <span className="flex-1 text-left font-semibold">{title}</span>
      {unsent > 0 && <span className="text-xs text-warning">{unsent} not sent</span>}
      {inherited > 0 && <span className="text-xs text-muted">{inherited} inherited</span>}
      {own > 0 && (
        <span className="text-xs text-accent">{`${own} ${owner === 'preset' ? 'set' : 'changed'}`}</span>
      )}
    </>
  );
  return (
    <Fold summary={summary} className="border-t" triggerClassName="h-10 w-full rounded-sm">
      <div className="-mt-1.5 pb-2">{children}</div>
    </Fold>
  );
}

function Controls({ names, settings, onChange }: Props & { names: SettingName[] }): ReactNode {
  return names.map((name) => <Setting key={name} name={name} patch={settings} onChange={onChange} />);
}

function SettingGroup({ title, ...props }: Props & { title: string; names: SettingName[] }): ReactNode {
  const { inherited, unsent } = useEditing();
  const others = props.names.filter((name) => !(name in props.settings));
  return (
    <Group
      title={title}
      own={props.names.length - others.length}
      inherited={others.filter((name) => name in inherited.settings).length}
      unsent={props.names.filter((name) => unsent?.includes(name)).length}
    >
      <Controls {...props} />
    </Group>
  );
}

/** The basics, then a fold for each other group. */
export function SettingGroups(props: Props): ReactNode {
  // The app shows a token's alternatives from its trace, so it does not offer to collect them twice.
  const offered = NAMES.filter((name) => name !== 'top_logprobs' || name in props.settings);
  return Object.entries(SETTING_GROUPS).map(([group, title]) => {
    const names = offered.filter((name) => SETTINGS_GUIDE[name].group === group);
    return group === 'basics' ? (
      <div key={group} className="pb-2">
        <Controls names={names} {...props} />
      </div>
    ) : (
      <SettingGroup key={group} title={title} names={names} {...props} />
    );
  });
}

/** Few of them apply to a diffusion model, but one that is set must not be out of reach. */
export function OtherSettings(props: Props): ReactNode {
  const { inherited } = useEditing();
  const names = NAMES.filter(
    (name) => name === 'stop' || name in props.settings || name in inherited.settings,
  );
  return <SettingGroup title="Other settings" names={names} {...props} />;
}
