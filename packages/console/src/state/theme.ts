import { Cell } from './cell.ts';

export const THEMES = ['system', 'light', 'dark'] as const;
export type Theme = (typeof THEMES)[number];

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
    return THEMES.find((name) => name === localStorage.getItem(STORAGE_KEY)) ?? 'system';
  } catch {
    return 'system';
  }
}
