import { createAtom } from '@xstate/store';
import { Moon, Sun } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useStore } from '../client/use-store.ts';
import { IconButton } from '../ui/button.tsx';

const storageKey = 'runchart:theme';
const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem(storageKey) ?? '';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const isSystemDark = createAtom(prefersDark.matches);
prefersDark.addEventListener('change', ({ matches }) => isSystemDark.set(matches));

/** Switches between light and dark. Going back to the system's theme follows the system again. */
export function ThemeButton(): ReactNode {
  const system = useStore(isSystemDark) ? 'dark' : 'light';
  const [chosen, choose] = useState(dataset.theme);
  const other = (chosen || system) === 'dark' ? 'light' : 'dark';
  const change = (): void => {
    dataset.theme = other === system ? '' : other;
    localStorage.setItem(storageKey, dataset.theme);
    choose(dataset.theme);
  };
  return <IconButton icon={other === 'dark' ? Moon : Sun} label={`Use the ${other} theme`} onClick={change} />;
}
