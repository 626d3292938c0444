import { Menu } from '@base-ui/react/menu';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  Icon: LucideIcon;
  label: string;
  onClick: () => void;
  /** Goes after the label. */
  children?: ReactNode;
}

export function MenuItem({ Icon, label, onClick, children }: Props): ReactNode {
  return (
    <Menu.Item className="menu-item" onClick={onClick}>
      <Icon className="text-muted" />
      {label}
      {children}
    </Menu.Item>
  );
}
