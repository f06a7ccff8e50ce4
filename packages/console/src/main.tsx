import { render } from 'preact';
import { App } from './shell/app.tsx';
import { applyTheme } from './state/theme.ts';

applyTheme();
render(<App />, document.body);
