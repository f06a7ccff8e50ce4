import { Cell } from './cell.ts';

export const THEMES = { system: 'System theme', light: 'Light theme', dark: 'Dark theme' };
export type Theme = keyof typeof THEMES;

const STORAGE_KEY = 'highwater.theme';

export const theme = new Cell<{ chosen: Theme; dark: boolean }>({ chosen: 'system', dark: false });
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
systemIsDark.addEventListener('change', () => applyTheme(theme.value.chosen));

export function applyTheme(chosen: Theme = storedTheme()): void {
  const dark = chosen === 'system' ? systemIsDark.matches : chosen === 'dark';
  document.documentElement.style.colorScheme = dark ? 'dark' : 'light';
  theme.set({ chosen, dark });
}

export function chooseTheme(chosen: Theme): void {
  applyTheme(chosen);
  try {
    localStorage.setItem(STORAGE_KEY, chosen);
  } catch {
    // Where storage is blocked, the choice lasts as long as the page.
  }
}

function storedTheme(): Theme {
  try {
    const stored = localStorage.getItem(STORAGE_KEY) ?? '';
    return Object.hasOwn(THEMES, stored) ? (stored as Theme) : 'system';
  } catch {
    return 'system';
  }
}
