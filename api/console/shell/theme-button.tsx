import { Moon, Sun } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { IconButton } from '../ui/button.tsx';

const storageKey = 'runchart:theme';
const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem(storageKey) ?? '';

const systemTheme = (): string => (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');

/** Switches between light and dark. Going back to the system's theme follows the system again. */
export function ThemeButton(): ReactNode {
  const [theme, setTheme] = useState(dataset.theme || systemTheme);
  const other = theme === 'dark' ? 'light' : 'dark';
  const change = (): void => {
    dataset.theme = other === systemTheme() ? '' : other;
    localStorage.setItem(storageKey, dataset.theme);
    setTheme(other);
  };
  return <IconButton icon={other === 'dark' ? Moon : Sun} label={`Use the ${other} theme`} onClick={change} />;
}
